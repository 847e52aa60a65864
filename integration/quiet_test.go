package integration

import (
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestTenMorePassesWriteNothing(t *testing.T) {
	s := scenario.New(t)
	respelled, accepted, rejected := s.Topic("respelled"), s.Topic("accepted"), s.Topic("rejected")
	reverted, recreated, waiting := s.Topic("reverted"), s.Topic("recreated"), s.Topic("waiting")
	s.Deploy(
		respelled.Definition("config:\n  min.cleanable.dirty.ratio: 0.50\n  cleanup.policy: \"delete, compact\"\n  retention.ms: 6.048e+08\n"),
		accepted.Definition(weekly),
		rejected.Definition(weekly),
		reverted.Definition(weekly+"onDrift: revert\n"),
		recreated.Definition(weekly+"onDrift: revert\n"),
		waiting.Definition(weekly),
	)
	propose(t, s, accepted, days30).Merge("merge")
	propose(t, s, rejected, days3).Close()
	reverted.Set("retention.ms", days30)
	recreated.Delete()
	waiting.Set("retention.ms", days30)
	s.Sync()
	s.ExpectOpen(3)

	for range 10 {
		s.Sync().ExpectSummary(scenario.Summary{Drifted: 1, InSync: 5}).ExpectNoWrites()
	}
}
