package integration

import (
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestKafkaConfigsChangeBecomesOneLinePullRequest(t *testing.T) {
	s, orders := deployOrders(t)
	orders.SetWithKafkaConfigs("retention.ms", days30)

	report := s.Sync().
		Expect(orders, "drifted", "none").
		ExpectField(orders, "config.retention.ms", days7, days30).
		ExpectSummary(scenario.Summary{Drifted: 1}).
		ExpectNoBrokerWrites()

	pull := s.OnlyOpen()
	pull.ExpectChanges(retentionEdit("7d", "30d")...)
	expectPrefix(t, pull.Head.Branch, "topicsync/drift/prod/")
	if review := report.Of(orders).Review; review.Branch != pull.Head.Branch || review.URL != pull.URL {
		t.Errorf("the report's review is %+v, want %s at %s", review, pull.Head.Branch, pull.URL)
	}
	if len(report.Writes.Forge) == 0 {
		t.Error("no forge write was seen, so checks for none prove nothing")
	}

	pull.Merge("merge")
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()

	orders.ExpectConfig("retention.ms", days30)
	if got, want := s.Repo.Read(orders.Path), orders.Definition(retaining("30d")).Content; got != want {
		t.Errorf("the merged definition is %q, want %q", got, want)
	}
	s.ExpectOpen(0)
}

func TestMergeThatRewritesTheCommitAccepts(t *testing.T) {
	t.Parallel()
	for _, style := range []string{"squash", "rebase"} {
		t.Run(style, func(t *testing.T) {
			s, orders := deployOrders(t)
			pull := propose(t, s, orders, days3)
			// With main ahead, a rebase cannot keep the commit.
			s.Repo.Commit(scenario.File{Path: "README.md", Content: "Our topics.\n"})

			pull.Merge(style)
			s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()

			orders.ExpectConfig("retention.ms", days3)
			s.ExpectOpen(0)
			s.Sync().ExpectNoWrites()
		})
	}
}

func TestMergingStaleProposalWritesNothing(t *testing.T) {
	s, orders := deployOrders(t)
	stale := propose(t, s, orders, days3)
	orders.Set("retention.ms", days7)

	stale.Merge("merge")
	s.Sync().Expect(orders, "drifted", "none").ExpectField(orders, "config.retention.ms", days3, days7).ExpectNoBrokerWrites()

	orders.ExpectConfig("retention.ms", days7)
	s.OnlyOpen().ExpectChanges(retentionEdit("3d", "7d")...)
}
