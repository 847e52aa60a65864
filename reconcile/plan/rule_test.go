package plan

import "testing"

func TestTheRuleFollowsTheManual(t *testing.T) {
	for _, row := range []struct {
		situation string
		state     fieldState
		want      verdict
	}{
		{"a reviewer merges the drift's pull request", fieldState{offered: true, same: true, gitMoved: true, liveMoved: true}, accept},
		{"they merge it after the purge was put back", fieldState{offered: true, gitMoved: true}, accept},
		{"they merge it while the topic cannot be read", fieldState{offered: true, unreadable: true, gitMoved: true}, accept},
		{"a commit lands while replicas are moving", fieldState{unreadable: true, gitMoved: true}, hold},
		{"a hidden value looks as if it were gone", fieldState{unreadable: true, liveMoved: true}, hold},
		{"nothing has happened", fieldState{same: true}, agree},
		{"someone commits what they had set by hand", fieldState{same: true, gitMoved: true, liveMoved: true}, agree},
		{"an existing topic matches its new definition", fieldState{same: true, gitMoved: true, unadopted: true}, agree},
		{"the broker clamped the value last time", fieldState{}, keep},
		{"an existing topic differs from its new definition", fieldState{gitMoved: true, unadopted: true}, takeOver},
		{"someone commits a new retention", fieldState{gitMoved: true}, write},
		{"someone changes the retention by hand", fieldState{liveMoved: true}, drift},
		{"a commit meets a hand change to the same setting", fieldState{gitMoved: true, liveMoved: true}, conflict},
	} {
		if got := decide(row.state); got != row.want {
			t.Errorf("when %s, the verdict is %d, want %d", row.situation, got, row.want)
		}
	}
}
