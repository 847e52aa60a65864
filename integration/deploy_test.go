package integration

import (
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestCommitCreatesTopic(t *testing.T) {
	s := scenario.New(t)
	orders := s.Topic("orders")
	commit := s.Repo.Commit(orders.Definition(weekly + "  retention.bytes: 10Gi\n"))

	report := s.Sync().Expect(orders, "in-sync", "create").ExpectSummary(scenario.Summary{Add: 1})

	orders.ExpectPartitions(2)
	orders.ExpectConfig("retention.ms", days7)
	orders.ExpectConfig("retention.bytes", "10737418240")
	if row := report.Of(orders); report.Commit != commit || row.Cluster != "prod" || row.File != orders.Path || row.Line != 1 {
		t.Errorf("got %+v at commit %s, want prod and %s:1 at %s", row, report.Commit, orders.Path, commit)
	}
	if branches := s.Repo.Branches(""); len(branches) != 2 || branches["main"] != commit || branches["topicsync/state/prod"] == "" {
		t.Errorf("the branches are %v, want main untouched and the record", branches)
	}
	s.ExpectOpen(0)
}

func TestCommitChangesTopicInPlace(t *testing.T) {
	s, orders := deployOrders(t)
	orders.Produce("first", "second", "third")
	id := orders.Live().ID
	s.Repo.Commit(orders.Definition(retaining("30d")))

	if plan := s.Exec("plan"); plan.ExitCode != 0 || !strings.Contains(plan.Stdout, "0 to add, 1 to change, 0 to destroy") {
		t.Errorf("plan exited %d and printed %q", plan.ExitCode, plan.Stdout)
	}
	s.Sync().Expect(orders, "in-sync", "update").ExpectSummary(scenario.Summary{Change: 1})

	orders.ExpectConfig("retention.ms", days30)
	orders.ExpectMessages("first", "second", "third")
	if now := orders.Live().ID; now != id {
		t.Errorf("the topic's ID changed from %s to %s", id, now)
	}
}

func TestRemovedSettingIsReset(t *testing.T) {
	s, orders := deployOrders(t)
	s.Repo.Commit(orders.Definition("partitions: 2\nconfig:\n  retention.ms: 7d\n"))

	s.Sync().Expect(orders, "in-sync", "update")

	orders.ExpectConfig("cleanup.policy", "")
	orders.ExpectConfig("retention.ms", days7)
}

func TestRefusedTopicStopsNoOther(t *testing.T) {
	s := scenario.New(t)
	alpha, refused, omega := s.Topic("alpha"), s.Topic("middle"), s.Topic("omega")
	// Offline, a vendor's setting is only a warning; this broker does not know it.
	s.Repo.Commit(alpha.Definition(weekly), refused.Definition(weekly+"  acme.storage.tier: cold\n"), omega.Definition(weekly))

	row := s.SyncFailing().Expect(alpha, "in-sync", "create").Expect(omega, "in-sync", "create").Of(refused)

	if (row.Status != "failed" && row.Status != "blocked") || !strings.Contains(row.Message, "acme.storage.tier") {
		t.Errorf("got %+v, want it failed or blocked, naming the setting", row)
	}
	alpha.ExpectConfig("retention.ms", days7)
	omega.ExpectConfig("retention.ms", days7)
	refused.ExpectAbsent()
	s.SyncFailing().ExpectNoWrites()

	s.Repo.Commit(refused.Definition(weekly))
	s.Sync().Expect(refused, "in-sync", "create")
}

func TestBrokenFileStopsNoOther(t *testing.T) {
	s, orders := deployOrders(t)
	refunds := s.Topic("refunds")
	s.Repo.Commit(orders.Definition("partitions: 2.5\n"), refunds.Definition(weekly))

	report := s.SyncFailing().Expect(refunds, "in-sync", "create")

	if p := report.Problems; len(p) != 1 || p[0].Severity != "error" || p[0].File != orders.Path || p[0].Line != 3 {
		t.Errorf("the problems are %+v, want one error at %s:3", p, orders.Path)
	}
	orders.ExpectConfig("retention.ms", days7)
}

func TestLostCacheForgetsNothing(t *testing.T) {
	s, orders := deployOrders(t)
	s.LoseCache()

	propose(t, s, orders, days30).ExpectChanges(retentionEdit("7d", "30d")...)
}
