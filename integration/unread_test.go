package integration

import (
	"slices"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

func TestCutWaitsForItsReaders(t *testing.T) {
	s := scenario.New(t)
	s.ConfigureCluster("onUnread", "block")
	orders, refunds, clicks := s.Topic("orders"), s.Topic("refunds"), s.Topic("clicks")
	group := s.ID + "-billing"
	keeping := func(topic *scenario.Topic, retention string) scenario.File {
		return topic.Definition("partitions: 1\nconfig:\n  retention.ms: " + retention + "\n")
	}
	s.Deploy(keeping(orders, "7d"), keeping(refunds, "7d"), keeping(clicks, "7d"))
	for _, topic := range []*scenario.Topic{orders, refunds, clicks} {
		topic.Backdate(50, 100, 5*day)
		topic.Commit(group, 10)
	}

	pull := s.OpenPull("cut", keeping(orders, "4d"), keeping(refunds, "4d"))
	s.Sync().ExpectNoBrokerWrites()
	expectPlan(t, pull, "failure", "Can discard data", "up to 50 messages", "has not read 40 of them", "onUnread: block", "docs/blocked.md#messages-are-unread")
	pull.Merge("merge")
	s.SyncFailing().Expect(orders, "blocked", "none").ExpectNoBrokerWrites()

	succeed(t, s, "pause", "--reason", "incident")
	s.Sync().Expect(orders, "pending", "update")
	expectText(t, succeed(t, s, "plan"), "held: paused", "onUnread: block stops it once the hold ends")
	succeed(t, s, "resume")

	orders.Commit(group, 50)
	s.SyncFailing().Expect(orders, "in-sync", "update").Expect(refunds, "blocked", "none")
	refunds.ExpectConfig("retention.ms", days7)
	s.Sync("--restore", refunds.Name).Expect(refunds, "in-sync", "update")

	s.Repo.Commit(scenario.File{Path: "rule.yaml", Content: "kind: Rule\nname: small\nrequire: impact.messages < 50\nmessage: Too many.\n"}, keeping(clicks, "4d"))
	if row := s.SyncFailing("--restore", clicks.Name).ExpectNoBrokerWrites().Of(clicks); !strings.Contains(row.Message, "breaks rule small") {
		t.Errorf("the rule did not see the impact: %+v", row)
	}
}

func TestDriftReviewWeighsBothChoicesOnce(t *testing.T) {
	s := scenario.New(t)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition("partitions: 1\nconfig:\n  retention.ms: 3d\n"))
	orders.Set("retention.ms", days7)
	orders.Backdate(50, 100, 5*day)
	orders.Commit(s.ID+"-billing", 10)
	s.Sync().Expect(orders, "drifted", "none")
	expectText(t, s.OnlyOpen().Body, "up to 50 messages", "has not read 40 of them")

	orders.Backdate(500, 100, 5*day)
	before, err := s.Kafka.Requests(t.Context(), s.ID)
	s.Must(err)
	s.Sync().ExpectNoWrites()
	after, err := s.Kafka.Requests(t.Context(), s.ID)
	s.Must(err)
	forImpact := func(r servers.Request) bool {
		return strings.Contains(r.API, "OFFSET") || strings.Contains(r.API, "GROUP")
	}
	if idle := after[len(before):]; !slices.ContainsFunc(before, forImpact) || slices.ContainsFunc(idle, forImpact) {
		t.Errorf("the pass that proposed asked %v, and an idle one %v", before, idle)
	}
}
