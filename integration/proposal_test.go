package integration

import (
	"strings"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

func TestProposalFollowsTheValue(t *testing.T) {
	s, orders := deployOrders(t)
	first := propose(t, s, orders, days30)

	second := propose(t, s, orders, days20)

	if second.Number != first.Number {
		t.Errorf("%s replaced %s, want it updated", second, first)
	}
	if second.Body == first.Body {
		t.Errorf("the body still shows the old value:\n%s", second.Body)
	}
	second.ExpectChanges(retentionEdit("7d", "20d")...)
}

func TestProposalClosesItselfWhenDriftGoes(t *testing.T) {
	s, orders := deployOrders(t)
	pull := propose(t, s, orders, days3)
	orders.Set("retention.ms", days7)

	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()

	if now := pull.Now(); now.State != "closed" || now.Merged || len(pull.Comments()) != 1 {
		t.Errorf("%s is %s with the comments %q, want it closed with one", pull, now.State, pull.Comments())
	}
	s.Sync().ExpectNoWrites()

	// That close rejected nothing, so the same change is proposed afresh.
	propose(t, s, orders, days3).ExpectChanges(retentionEdit("7d", "3d")...)
}

func TestPersonsPushIsNeverOverwritten(t *testing.T) {
	s, orders := deployOrders(t)
	branch := propose(t, s, orders, days30).Head.Branch
	commit := s.Repo.CommitTo(branch, orders.Definition(retaining("30d")+"description: Kept longer for the audit.\n"))

	propose(t, s, orders, days20)

	if tip := s.Repo.Branches(branch)[branch]; tip != commit {
		t.Errorf("%s is at %q, want the person's commit %s", branch, tip, commit)
	}
	s.Sync().ExpectNoWrites()
}

func TestCommitAppliesWhileAnotherFieldAwaitsReview(t *testing.T) {
	s, orders := deployOrders(t)
	propose(t, s, orders, days30)
	s.Repo.Commit(orders.Definition(strings.Replace(weekly, "partitions: 2", "partitions: 3", 1)))

	s.Sync()

	orders.ExpectPartitions(3)
	orders.ExpectConfig("retention.ms", days30)
	s.OnlyOpen().ExpectChanges(retentionEdit("7d", "30d")...)
}

func TestMaxOpenMakesTheRestWait(t *testing.T) {
	s := scenario.New(t)
	s.Configure("drift.maxOpen", 2)
	a, b, c := s.Topic("a"), s.Topic("b"), s.Topic("c")
	s.Deploy(a.Definition(weekly), b.Definition(weekly), c.Definition(weekly))
	a.Set("retention.ms", days20) // or all three would share a review
	b.Set("retention.ms", days30)
	c.Set("retention.ms", days30)

	s.Sync().ExpectSummary(scenario.Summary{Drifted: 3})
	pulls := s.ExpectOpen(2)
	s.Report(0, "status").ExpectSummary(scenario.Summary{Drifted: 3})

	pulls[0].Merge("merge")
	s.Sync().ExpectSummary(scenario.Summary{Drifted: 2, InSync: 1})
	s.ExpectOpen(2)
}

func TestProposeAfterWaitsOutShortChanges(t *testing.T) {
	s, orders := deployOrders(t)
	s.Configure("drift.proposeAfter", "1h")
	orders.Set("retention.ms", days3)

	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()
	s.Sync().ExpectNoWrites()
	s.ExpectOpen(0)

	// The wait counts from the pass that first saw the drift.
	s.Configure("drift.proposeAfter", "1s")
	time.Sleep(time.Second)
	s.Sync()
	s.OnlyOpen().ExpectChanges(retentionEdit("7d", "3d")...)
}
