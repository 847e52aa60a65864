package integration

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

const recordBranch = "topicsync/state/" + scenario.Cluster

// brokerWrite is a change on its way to Kafka, so its intent has been pushed.
var brokerWrite = scenario.Message{Peer: scenario.Broker, Write: true}

// leaseExpiry returns when the lease in the remote's record runs out; zero if there is none.
func leaseExpiry(s *scenario.Scenario) time.Time {
	var header struct{ Lease struct{ Expires time.Time } }
	s.Repo.Git("fetch", "origin")
	s.Must(json.Unmarshal([]byte(s.Repo.Git("show", "origin/"+recordBranch+":record.json")), &header))
	return header.Lease.Expires
}

// expectMidApply checks whether the remote's record holds a lease and an intent, or neither.
func expectMidApply(t *testing.T, s *scenario.Scenario, want bool) {
	t.Helper()
	leased := !leaseExpiry(s).IsZero()
	intent := strings.Contains(s.Repo.Git("archive", "origin/"+recordBranch, "resources"), `"intent":`)
	if leased != want || intent != want {
		t.Fatalf("the record has a lease: %t, and an intent: %t; want %t for both", leased, intent, want)
	}
}

// stock puts a message in each topic. The check that it returns fails if one
// has been lost, or its topic replaced.
func stock(t *testing.T, topics ...*scenario.Topic) (expectIntact func()) {
	t.Helper()
	var ids []string
	for _, topic := range topics {
		topic.Produce("for " + topic.Name)
		ids = append(ids, topic.Live().ID)
	}
	return func() {
		t.Helper()
		for i, topic := range topics {
			if id := topic.Live().ID; id != ids[i] {
				t.Fatalf("%s has the ID %q, and had %q", topic.Name, id, ids[i])
			}
			topic.ExpectMessages("for " + topic.Name)
		}
	}
}

// converge allows three passes, then wants one that succeeds and writes nothing.
// Any repairs are made after each pass that is not yet such a one.
func converge(t *testing.T, s *scenario.Scenario, repairs ...func()) *scenario.Report {
	t.Helper()
	for range 3 {
		if out := s.Exec("sync"); out.ExitCode == 0 && out.Writes.None() {
			break
		}
		for _, repair := range repairs {
			repair()
		}
	}
	return s.Sync().ExpectNoWrites()
}

// expectError checks that one of a report's errors has all the words.
func expectError(t *testing.T, report *scenario.Report, words ...string) {
	t.Helper()
	if !slices.ContainsFunc(report.Problems, func(p scenario.Problem) bool {
		lacks := func(word string) bool { return !strings.Contains(p.File+": "+p.Message, word) }
		return p.Severity == "error" && !slices.ContainsFunc(words, lacks)
	}) {
		t.Errorf("the problems are %+v, want an error with %q", report.Problems, words)
	}
}

// A backlog is work for every peer: a commit to apply, and a hand change to propose.
type backlog struct {
	t                  *testing.T
	s                  *scenario.Scenario
	committed, drifted *scenario.Topic
	expectIntact       func()
}

func newBacklog(t *testing.T, s *scenario.Scenario) *backlog {
	t.Helper()
	b := &backlog{t: t, s: s, committed: s.Topic("committed"), drifted: s.Topic("drifted")}
	s.Deploy(b.committed.Definition(weekly), b.drifted.Definition(weekly))
	b.expectIntact = stock(t, b.committed, b.drifted)
	s.Repo.Commit(b.committed.Definition(retaining("30d")))
	b.drifted.Set("retention.ms", days3)
	return b
}

// expectDone checks that, once the fault is over, passes alone do the work, and do it once.
func (b *backlog) expectDone() {
	b.t.Helper()
	converge(b.t, b.s).Expect(b.committed, "in-sync", "none").Expect(b.drifted, "drifted", "none")
	b.committed.ExpectConfig("retention.ms", days30)
	b.drifted.ExpectConfig("retention.ms", days3)
	b.expectIntact()
	if pulls := b.s.PullRequests("all"); len(pulls) != 1 {
		b.t.Fatalf("the pull requests are %v, want one", pulls)
	}
	b.s.OnlyOpen().ExpectChanges(retentionEdit("7d", "3d")...)
}
