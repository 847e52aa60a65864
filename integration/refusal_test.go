package integration

import (
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestRefusedSettingHoldsBackNoOther(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(""))
	s.Repo.Commit(orders.Definition("config:\n  retention.ms: 30d\n  message.format.version: \"2.8\"\n"))

	s.Report(1, "plan").ExpectWords("broker would refuse", "message.format.version").ExpectNoWrites()
	s.SyncFailing().Expect(orders, "failed", "update").ExpectWords("message.format.version")

	orders.ExpectConfig("retention.ms", days30)
	s.SyncFailing().Expect(orders, "failed", "none").ExpectWords("message.format.version").ExpectNoBrokerWrites()
}

func TestSettingThatRestsOnARefusedOneWaitsForIt(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	// This cluster has no tiered storage.
	s.Repo.Commit(orders.Definition(retaining("3d") + "  remote.storage.enable: true\n  segment.ms: 3d\n"))

	s.SyncFailing().ExpectWords("retention.ms is held back")
	s.SyncFailing().Expect(orders, "failed", "none").ExpectNoBrokerWrites()

	orders.ExpectConfig("retention.ms", days7)
	orders.ExpectConfig("segment.ms", days3)

	s.Repo.Commit(orders.Definition(retaining("3d")))
	s.Sync().Expect(orders, "in-sync", "update")
	orders.ExpectConfig("retention.ms", days3)
}

func TestPlanThatMayOnlyReadSaysNotChecked(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge, scenario.OnSecured)
	s.SignIn("allow describe cluster", "allow describeConfigs cluster", "allow describe topic *", "allow describeConfigs topic *")
	s.Repo.Commit(
		orders.Definition(strings.Replace(retaining("30d"), "partitions: 2", "partitions: 3", 1)), s.Topic("refunds").Definition(""),
		s.User("billing").Definition("acls:\n  - {topic: orders, operations: [read]}\n"), s.User("gate").Definition("quotas: {producer_byte_rate: 1Mi}\n"),
	)

	r := s.Report(0, "plan").ExpectNoWrites().ExpectSummary(scenario.Summary{Add: 3, Change: 1})

	for _, row := range r.Resources {
		if !strings.Contains(row.Message, "not checked") || !strings.Contains(row.Message, "Grant ") {
			t.Errorf("%s has the message %q, want why it is not checked", row.Name, row.Message)
		}
	}
}
