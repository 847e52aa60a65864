package integration

import (
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestRevertRestoresSettingAndRecordsIt(t *testing.T) {
	s, orders := deployOrders(t)
	s.ConfigureCluster("onDrift", "revert")
	orders.Set("retention.ms", days30)

	s.Sync().Expect(orders, "in-sync", "restore").ExpectSummary(scenario.Summary{Change: 1})

	orders.ExpectConfig("retention.ms", days7)
	pull := s.OnlyOpen()
	expectPrefix(t, pull.Head.Branch, "topicsync/reverted/prod/")
	pull.ExpectChanges(retentionEdit("7d", "30d")...)
	s.Sync().ExpectNoWrites()

	pull.Merge("merge")
	s.Sync().Expect(orders, "in-sync", "update")
	orders.ExpectConfig("retention.ms", days30)
}

func TestRevertRecreatesTopicAndRecordsIt(t *testing.T) {
	s := scenario.New(t)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly + "onDrift: revert\n"))
	orders.Delete()

	s.Sync().Expect(orders, "in-sync", "restore").ExpectSummary(scenario.Summary{Add: 1})

	orders.ExpectPartitions(2)
	orders.ExpectConfig("retention.ms", days7)
	pull := s.OnlyOpen()
	expectPrefix(t, pull.Head.Branch, "topicsync/reverted/prod/")
	if note := strings.Join(pull.Changes(), "\n"); !strings.Contains(note, orders.Name) || strings.Contains("\n"+note, "\n-") {
		t.Errorf("the diff is %q, want only a note that names %s", note, orders.Name)
	}

	pull.Close()
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()
	s.ExpectOpen(0)
}

func TestIgnoreOnlyReportsDrift(t *testing.T) {
	s, orders := deployOrders(t)
	s.ConfigureCluster("onDrift", "ignore")
	orders.Set("retention.ms", days30)

	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()
	s.Report(0, "status").Expect(orders, "drifted", "none").ExpectField(orders, "config.retention.ms", days7, days30)

	s.ExpectOpen(0)
	if branches := s.Repo.Branches("topicsync/drift/"); len(branches) > 0 {
		t.Errorf("got the branches %v, want none", branches)
	}
}
