package integration

import (
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

const recordBranch = "topicsync/state/" + scenario.Cluster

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
func converge(t *testing.T, s *scenario.Scenario) *scenario.Report {
	t.Helper()
	for range 3 {
		if out := s.Exec("sync"); out.ExitCode == 0 && out.Writes.None() {
			break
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
