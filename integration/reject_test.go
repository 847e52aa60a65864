package integration

import (
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

const restoreLabel = "topicsync/restore"

func TestCloseRestoresAtOnceWhenNothingIsLost(t *testing.T) {
	s, orders := deployOrders(t)
	propose(t, s, orders, days3).Close()

	s.Sync().Expect(orders, "in-sync", "restore").ExpectSummary(scenario.Summary{Change: 1})

	orders.ExpectConfig("retention.ms", days7)
	s.ExpectOpen(0)
	s.Sync().ExpectNoWrites()
}

func TestCloseCountsOnce(t *testing.T) {
	s, orders := deployOrders(t)
	propose(t, s, orders, days3).Close()
	s.Sync().Expect(orders, "in-sync", "restore")

	propose(t, s, orders, days3).ExpectChanges(retentionEdit("7d", "3d")...)
}

func TestCloseThatShortensRetentionNeedsTheLabel(t *testing.T) {
	s, orders := deployOrders(t)
	pull := propose(t, s, orders, days30)
	pull.Close()

	s.SyncFailing().Expect(orders, "blocked", "none").ExpectNoBrokerWrites()
	s.SyncFailing().Expect(orders, "blocked", "none").ExpectNoWrites()

	orders.ExpectConfig("retention.ms", days30)
	s.ExpectOpen(0)
	if comments := pull.Comments(); len(comments) != 1 || !strings.Contains(comments[0], restoreLabel) {
		t.Errorf("the comments are %q, want one that names %s", comments, restoreLabel)
	}

	pull.Label(restoreLabel)
	s.Sync().Expect(orders, "in-sync", "restore")

	orders.ExpectConfig("retention.ms", days7)
	s.Sync().ExpectNoWrites()
}

func TestRestoreFlagRestoresOnlyTheNamedTopic(t *testing.T) {
	s := scenario.New(t)
	orders, refunds := s.Topic("orders"), s.Topic("refunds")
	s.Deploy(orders.Definition(weekly), refunds.Definition(weekly))
	orders.Set("retention.ms", days30)
	refunds.Set("retention.ms", days30)
	s.Sync()
	s.ExpectOpen(2)

	report := s.Sync("--restore", orders.Name).Expect(orders, "in-sync", "restore").Expect(refunds, "drifted", "none")

	orders.ExpectConfig("retention.ms", days7)
	refunds.ExpectConfig("retention.ms", days30)
	if pull := s.OnlyOpen(); pull.URL != report.Of(refunds).Review.URL {
		t.Errorf("%s is open, want the pull request for %s", pull, refunds.Name)
	}
}

func TestRestoreFlagConfirmsGuardedClose(t *testing.T) {
	s, orders := deployOrders(t)
	propose(t, s, orders, days30).Close()
	s.SyncFailing().Expect(orders, "blocked", "none")

	s.Sync("--restore", orders.Name).Expect(orders, "in-sync", "restore")

	orders.ExpectConfig("retention.ms", days7)
}

func TestDeletingTheBranchIsNoDecision(t *testing.T) {
	s, orders := deployOrders(t)
	// A person's close would restore this value at once.
	propose(t, s, orders, days3).DeleteBranch()

	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()
	s.Sync().Expect(orders, "drifted", "none").ExpectNoWrites()

	orders.ExpectConfig("retention.ms", days3)
	s.ExpectOpen(0)
}

func TestCloseByListedBotIsNoDecision(t *testing.T) {
	s, orders := deployOrders(t)
	s.Configure("forge.bots", []string{s.Gitea.Reviewer.Name})
	propose(t, s, orders, days3).Close()

	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()

	s.ExpectOpen(0)
}

func TestCloseThatAllowsUncleanElectionsNeedsTheLabel(t *testing.T) {
	const unclean = "unclean.leader.election.enable"
	s := scenario.New(t)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition("config:\n  " + unclean + ": true\n"))
	orders.Set(unclean, "false")
	s.Sync()
	pull := s.OnlyOpen()
	pull.Close()

	s.SyncFailing().Expect(orders, "blocked", "none").ExpectWords("can discard data").ExpectNoBrokerWrites()

	pull.Label(restoreLabel)
	s.Sync().Expect(orders, "in-sync", "restore")
	orders.ExpectConfig(unclean, "true")
}
