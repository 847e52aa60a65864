package integration

import (
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestFirstPlanWritesNothing(t *testing.T) {
	s := scenario.New(t)
	orders := s.Topic("orders")
	s.Repo.Commit(orders.Definition(weekly))

	s.Report(0, "plan").Expect(orders, "pending", "create").ExpectSummary(scenario.Summary{Add: 1}).ExpectNoWrites()
	s.Report(0, "status").ExpectNoWrites()

	orders.ExpectAbsent()
}

func TestDetailedExitCode(t *testing.T) {
	s, orders := deployOrders(t)
	s.Report(0, "plan", "--detailed-exitcode").Expect(orders, "in-sync", "none").ExpectNoWrites()

	orders.Set("retention.ms", days30)
	s.Report(2, "plan", "--detailed-exitcode").Expect(orders, "drifted", "none").ExpectNoWrites()

	orders.Set("retention.ms", days7)
	s.Repo.Commit(orders.Definition(retaining("3d")))
	s.Report(2, "plan", "--detailed-exitcode").Expect(orders, "pending", "update").ExpectNoWrites()

	s.Repo.Commit(orders.Definition("partitions: many\n"))
	s.Report(1, "plan", "--detailed-exitcode").ExpectNoWrites()
}

func TestPlanOfOtherDefinitionsUsesTheSameRecord(t *testing.T) {
	s, orders := deployOrders(t)
	refunds := s.Topic("refunds")
	commit := s.Repo.CommitTo("feature", orders.Definition(retaining("30d")))
	s.Repo.Write(orders.Definition(retaining("20d")), refunds.Definition(weekly))

	for _, ref := range []string{"feature", commit} {
		s.Report(0, "plan", "--ref", ref).
			Expect(orders, "pending", "update").
			ExpectField(orders, "config.retention.ms", days30, days7).
			ExpectSummary(scenario.Summary{Change: 1}).
			ExpectNoWrites()
	}
	s.Report(0, "plan", "--dir", s.Repo.Dir).
		Expect(refunds, "pending", "create").
		ExpectField(orders, "config.retention.ms", days20, days7).
		ExpectSummary(scenario.Summary{Add: 1, Change: 1}).
		ExpectNoWrites()

	s.Sync().ExpectSummary(scenario.Summary{InSync: 1}).ExpectNoWrites()
}
