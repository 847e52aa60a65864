package integration

import (
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestExistingTopicThatDiffersIsBlocked(t *testing.T) {
	s := scenario.New(t)
	orders := s.Topic("orders")
	orders.Create(2, map[string]string{"retention.ms": days3, "cleanup.policy": "delete"})
	s.Repo.Commit(orders.Definition(weekly))

	s.SyncFailing().Expect(orders, "blocked", "none").ExpectField(orders, "config.retention.ms", days7, days3).ExpectNoBrokerWrites()

	orders.ExpectConfig("retention.ms", days3)
	s.ExpectOpen(0)
}

func TestExistingTopicThatMatchesIsAdopted(t *testing.T) {
	s := scenario.New(t)
	orders := s.Topic("orders")
	orders.Create(2, map[string]string{"retention.ms": days7, "cleanup.policy": "delete"})
	s.Repo.Commit(orders.Definition(weekly))

	s.Sync().Expect(orders, "in-sync", "adopt").ExpectSummary(scenario.Summary{InSync: 1}).ExpectNoBrokerWrites()

	propose(t, s, orders, days30).ExpectChanges(retentionEdit("7d", "30d")...)
}
