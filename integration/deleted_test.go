package integration

import (
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

// proposeDeletion deletes one of two topics by hand, and checks the pull request for it.
func proposeDeletion(t *testing.T) (*scenario.Scenario, *scenario.Topic, *scenario.PullRequest) {
	t.Helper()
	s := scenario.New(t)
	orders, refunds := s.Topic("orders"), s.Topic("refunds")
	s.Deploy(orders.Definition(weekly), refunds.Definition(weekly))
	orders.Delete()

	s.Sync().Expect(orders, "drifted", "none").Expect(refunds, "in-sync", "none").ExpectNoBrokerWrites()

	var removal []string
	for line := range strings.Lines(orders.Definition(weekly).Content) {
		removal = append(removal, "-"+strings.TrimSuffix(line, "\n"))
	}
	pull := s.OnlyOpen()
	pull.ExpectChanges(removal...)
	return s, orders, pull
}

func TestMergeAcceptsDeletedTopic(t *testing.T) {
	s, orders, pull := proposeDeletion(t)

	pull.Merge("merge")
	s.Sync().ExpectNoBrokerWrites()

	orders.ExpectAbsent()
	s.Sync().ExpectSummary(scenario.Summary{InSync: 1}).ExpectNoWrites()
}

func TestCloseRecreatesDeletedTopic(t *testing.T) {
	s, orders, pull := proposeDeletion(t)

	pull.Close()
	s.Sync().Expect(orders, "in-sync", "restore").ExpectSummary(scenario.Summary{Add: 1, InSync: 1})

	orders.ExpectPartitions(2)
	orders.ExpectConfig("retention.ms", days7)
	s.Sync().ExpectNoWrites()
}
