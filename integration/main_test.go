package integration

import (
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }

// Retentions, as Kafka reports them.
const (
	days3  = "259200000"
	days7  = "604800000"
	days20 = "1728000000"
	days30 = "2592000000"
)

// weekly is the usual definition. Its comments and blank line must survive edits.
const weekly = `# Owned by the checkout team.
partitions: 2

config:
  retention.ms: 7d   # agreed with legal
  cleanup.policy: delete
`

// retaining is weekly with another retention.
func retaining(retention string) string { return strings.Replace(weekly, "7d", retention, 1) }

// retentionEdit is the whole diff between two such definitions.
func retentionEdit(from, to string) []string {
	return []string{"-  retention.ms: " + from + "   # agreed with legal", "+  retention.ms: " + to + "   # agreed with legal"}
}

// deployOrders starts a scenario with one weekly topic that is in sync.
func deployOrders(t *testing.T, options ...scenario.Option) (*scenario.Scenario, *scenario.Topic) {
	t.Helper()
	s := scenario.New(t, options...)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly))
	return s, orders
}

// propose changes a topic's retention by hand, and returns the pull request that one pass opens.
func propose(t *testing.T, s *scenario.Scenario, topic *scenario.Topic, retention string) *scenario.PullRequest {
	t.Helper()
	topic.Set("retention.ms", retention)
	s.Sync().Expect(topic, "drifted", "none").ExpectNoBrokerWrites()
	return s.OnlyOpen()
}

func expectPrefix(t *testing.T, branch, prefix string) {
	t.Helper()
	if !strings.HasPrefix(branch, prefix) {
		t.Errorf("the branch is %q, want it under %s", branch, prefix)
	}
}
