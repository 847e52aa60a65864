package integration

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"topicsync/integration/internal/scenario"
)

// expectSettled checks that the next plan is empty, and that the next pass writes nothing.
func expectSettled(s *scenario.Scenario, topics int) {
	s.Report(0, "plan", "--detailed-exitcode").ExpectSummary(scenario.Summary{InSync: topics})
	s.Sync().ExpectNoWrites()
}

func TestChangedClusterDefaultIsNotDrift(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge, scenario.OnRacks)
	results, err := s.Admin().AlterBrokerConfigs(t.Context(), []kadm.AlterConfig{{Name: "log.index.interval.bytes", Value: new("8192")}})
	s.Must(err)
	s.Must(results[0].Err)
	s.Await("the topic to inherit the default", func() bool {
		described, err := s.Admin().DescribeTopicConfigs(t.Context(), orders.Name)
		s.Must(err)
		for _, config := range described[0].Configs {
			if config.Key == "index.interval.bytes" {
				return config.MaybeValue() == "8192"
			}
		}
		return false
	})

	expectSettled(s, 1)
}

func TestCommitLeavesACompactionMadeByHand(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	balances := s.Topic("balances")
	s.Deploy(balances.Definition(""))
	balances.Set("cleanup.policy", "compact")
	s.Repo.Commit(balances.Definition("config: {segment.bytes: 10Mi}\n"))

	r := s.Sync()

	balances.ExpectConfig("segment.bytes", "10485760")
	balances.ExpectConfig("cleanup.policy", "compact")
	if writes := strings.Join(r.Writes.Broker, " "); s.Kafka.LogsRequests() && writes != "INCREMENTAL_ALTER_CONFIGS" {
		t.Errorf("the writes are %s, want one incremental alter", writes)
	}
}

func TestRemovingEndlessRetentionWarnsWithTheInheritedValue(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	ledger := s.Topic("ledger")
	s.Deploy(ledger.Definition("config: {retention.ms: -1}\n"))
	s.Repo.Commit(ledger.Definition(""))

	if text := s.Exec("plan").Stdout; !strings.Contains(text, "7d") || !strings.Contains(text, "can discard data") {
		t.Errorf("the plan lacks the inherited 7d or the warning:\n%s", text)
	}
	s.Sync().Expect(ledger, "in-sync", "update")

	ledger.ExpectConfig("retention.ms", "")
}

func TestScriptThatFightsRevertIsBlocked(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	s.ConfigureCluster("onDrift", "revert")
	for range 3 {
		orders.Set("retention.ms", days3)
		s.Sync().Expect(orders, "in-sync", "restore")
	}
	orders.Set("retention.ms", days3)

	s.SyncFailing().Expect(orders, "blocked", "none").ExpectWords("three times", "something else").ExpectNoBrokerWrites()
}
