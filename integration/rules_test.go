package integration

import (
	"os"
	"path"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func rulesBeside(topic *scenario.Topic, content string) scenario.File {
	return scenario.File{Path: path.Join(path.Dir(topic.Path), "rules.yaml"), Content: content}
}

func TestExampleRulesBlockOnlyWhatBreaksThem(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	examples, err := os.ReadFile("../deploy/rules/guardrails.yaml")
	s.Must(err)
	orders, wide := s.Topic("orders"), s.Topic("wide")
	// The test's cluster has one broker, so the rule for production goes to another.
	rules := rulesBeside(orders, strings.Replace(string(examples), `cluster == "prod"`, `cluster == "live"`, 1))
	s.Repo.Commit(rules, orders.Definition(retaining("14d")), wide.Definition("partitions: 101\n"))

	s.SyncFailing().Expect(orders, "in-sync", "create").Expect(wide, "blocked", "none").ExpectWords("partition-cap", "at most 100", "naming")
	wide.ExpectAbsent()

	s.Repo.Commit(wide.Definition("partitions: 2\n"), orders.Definition(retaining("3d")))
	s.SyncFailing().Expect(wide, "in-sync", "create").Expect(orders, "blocked", "none").ExpectWords("at most half")
	s.SyncFailing().ExpectNoWrites()

	s.Repo.Commit(orders.Definition(retaining("7d")))
	s.Sync().Expect(orders, "in-sync", "update")
	orders.ExpectConfig("retention.ms", days7)
}

func TestRuleWithAnErrorBlocksWhatItCovers(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders := s.Topic("orders")
	s.Repo.Commit(rulesBeside(orders, "kind: Rule\nname: typo\nrequire: partitons < 10\n"), orders.Definition(retaining("7d")))

	s.SyncFailing().Expect(orders, "blocked", "none").ExpectWords("partitons").ExpectNoBrokerWrites()
	orders.ExpectAbsent()
}

func TestProposalSaysWhenMergingWouldBreakARule(t *testing.T) {
	s, orders := deployOrders(t)
	s.Repo.Commit(rulesBeside(orders, "kind: Rule\nname: short\nrequire: config['retention.ms'] <= millis('14d')\nmessage: Keep two weeks at most.\n"))

	if body := propose(t, s, orders, days30).Body; !strings.Contains(body, "break a rule") || !strings.Contains(body, "Keep two weeks at most.") {
		t.Errorf("the body does not warn of the rule:\n%s", body)
	}
}
