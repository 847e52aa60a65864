package plan

import (
	"testing"

	"topicsync/reconcile/resource"
)

func TestAPasswordIsKnownOnlyByItsMark(t *testing.T) {
	const field = resource.PasswordVersion
	key := resource.Key{Kind: resource.Credential.Name, Name: "User:billing"}
	recorded := func(intent map[string]Intended) *Entry {
		return &Entry{Declared: resource.Fields{field: "1"}, Echoed: resource.Fields{field: "set-a-b"}, Intent: intent}
	}
	raising := map[string]Intended{field: {From: resource.Of("set-a-b"), To: []resource.Value{resource.Of("2")}, Cause: ByCommit}}
	creating := &Entry{Standing: Creating, Intent: map[string]Intended{
		resource.Exists: {From: resource.Absent, To: []resource.Value{resource.Present}, Cause: ByCommit},
		field:           {To: []resource.Value{resource.Of("1")}, Cause: ByCommit},
	}}
	for _, row := range []struct {
		name, git, live string
		entry           *Entry
		signsIn, writes bool
		want            Status
	}{
		{name: "another password is drift", git: "1", live: "set-a-c", entry: recorded(nil), want: Drifted},
		{name: "the same one set again is not", git: "1", live: "set-a-c", entry: recorded(nil), signsIn: true, want: InSync},
		{name: "nor is a mark without its salt", git: "1", live: "set-a", entry: recorded(nil), want: InSync},
		{name: "a new version sets even a password that works", git: "2", live: "set-a-b", entry: recorded(nil), signsIn: true, writes: true, want: Pending},
		{name: "crash before the write", git: "2", live: "set-a-b", entry: recorded(raising), signsIn: true, writes: true, want: Pending},
		{name: "crash after the write", git: "2", live: "set-a-c", entry: recorded(raising), signsIn: true, want: InSync},
		{name: "crash after the creation", git: "1", live: "set-a-c", entry: creating, signsIn: true, want: InSync},
	} {
		t.Run(row.name, func(t *testing.T) {
			step := Decide(Input{
				Key: key, Definition: &resource.Definition{Key: key, Fields: resource.Fields{field: row.git}}, Entry: row.entry,
				Live:     resource.Live{Found: true, Fields: resource.Fields{field: row.live}, Matches: map[string]bool{field: row.signsIn}},
				Defaults: Defaults{OnDrift: resource.Propose},
			})
			if step.Status != row.want || (len(step.Set) > 0) != row.writes {
				t.Errorf("got %+v, want %s (writes: %t)", step, row.want, row.writes)
			}
		})
	}
}
