package plan

import (
	"maps"
	"slices"
	"testing"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

func TestAPrincipalIsNothingButItsFields(t *testing.T) {
	const read, write, quota = "acls.allow read topic a", "acls.allow write topic a", "quotas.producer_byte_rate"
	// A moment is Git and the cluster at one pass. Nil for git means that the definition is removed.
	type moment struct {
		git, live []string
		unread    bool
	}
	none := []string{}
	for _, tc := range []struct {
		name   string
		passes []moment
		ignore []string
		status Status
		action Action
		writes []string
	}{
		{name: "no entries is in sync", passes: []moment{{git: none}}, status: InSync, action: None},
		{name: "nothing live is a creation", passes: []moment{{git: []string{read}}}, status: Pending, action: Create, writes: []string{read}},
		{name: "extra grants are the baseline", passes: []moment{{git: []string{read}, live: []string{read, write}}}, status: Pending, action: Adopt},
		{name: "a missing grant waits for adopt", passes: []moment{{git: []string{read}, live: []string{write}}}, status: Blocked, action: None},
		{name: "all revoked by hand is drift", passes: []moment{{git: []string{read}, live: []string{read}}, {git: []string{read}}}, status: Drifted, action: None},
		{name: "unread ACLs are not absent", passes: []moment{{git: none, live: []string{read}}, {git: none, unread: true}}, status: Blocked, action: None},
		{name: "nor do they match", passes: []moment{{git: []string{read, quota}, live: []string{quota}, unread: true}}, status: Blocked, action: None},
		{name: "quotas apply without them", passes: []moment{{git: []string{read, quota}, unread: true}}, status: Blocked, action: Create, writes: []string{quota}},
		{name: "ACLs first seen late are the baseline", passes: []moment{{git: none, unread: true}, {git: none, unread: true}, {git: none, live: []string{read}}}, status: InSync, action: None},
		{name: "deletion spares what is ignored", ignore: []string{"quotas.*"}, passes: []moment{{git: []string{read}, live: []string{read, write, quota}}, {live: []string{read, write, quota}}},
			status: Pending, action: Delete, writes: []string{read, write}},
		{name: "deletion waits for what is unread", passes: []moment{{git: []string{read}, live: []string{read}}, {unread: true}}, status: Blocked, action: None},
	} {
		t.Run(tc.name, func(t *testing.T) {
			fields := func(names []string) resource.Fields {
				all := resource.Fields{}
				for _, name := range names {
					all[name] = map[bool]string{true: "5", false: resource.ACLPresent}[name == quota]
				}
				return all
			}
			in := Input{Key: resource.Key{Kind: "Principal", Name: "User:a"}, Removal: Removal{Delete: true}, Defaults: Defaults{OnDrift: resource.Propose}}
			var step Step
			for _, now := range tc.passes {
				in.Entry, in.Definition, in.Live = step.Entry, nil, resource.Live{Found: len(now.live) > 0, Fields: fields(now.live)}
				if now.git != nil {
					in.Definition = &resource.Definition{Key: in.Key, Fields: fields(now.git), IgnoreFields: tc.ignore}
				}
				if now.unread {
					in.Live.Unread = map[string]string{"acls.*": "denied"}
				}
				step = Decide(in)
			}
			if step.Status != tc.status || step.Action != tc.action || !slices.Equal(slices.Sorted(maps.Keys(step.Set)), tc.writes) {
				t.Fatalf("got %+v", step)
			}
			if tc.action == Delete && Settle(in, step, provider.Result{}).Entry != nil {
				t.Error("it is still recorded after its deletion")
			}
		})
	}
}
