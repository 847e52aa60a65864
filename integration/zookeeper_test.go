package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
	"topicsync/provider/kafka"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/provider/providertest"
	"topicsync/reconcile/resource"
)

// The steps share one cluster, and the last stops a broker.
func TestOldestKafkaWithZooKeeper(t *testing.T) {
	s := scenario.NewLong(t, scenario.WithoutForge, scenario.OwnKafka(servers.KafkaOptions{
		ZooKeeper: true, Brokers: 2, Heap: "192m",
		Properties: map[string]string{"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer", "super.users": "User:ANONYMOUS"},
	}))
	p, err := kafka.New(kafka.Config{Brokers: s.Kafka.Addresses, Timeout: scenario.Timeout})
	s.Must(err)
	defer p.Close()
	byHand := kafkatest.ByHand(t, s.Kafka.Addresses)
	for _, target := range []providertest.Target{
		{Kind: resource.Topic, ByHand: byHand, Extra: []providertest.Case{{
			Name:     "the factor rises and falls",
			Versions: []resource.Fields{{"replicationFactor": "1"}, {"replicationFactor": "2"}, {"replicationFactor": "1"}},
			Field:    "config.message.format.version", Value: resource.Of("2.7-IV2"),
		}}},
		{Kind: resource.Principal, ByHand: byHand, Prefix: "User:"},
		{Kind: resource.BrokerConfig, ByHand: defaultsByHand(t, s)},
	} {
		target.Provider = p
		t.Run(target.Kind.Name, func(t *testing.T) { providertest.Run(t, target) })
	}

	expectImpactWithoutLastWrite(t, s)

	doomed := s.Topic("doomed")
	s.Deploy(doomed.Definition("onRemove: delete\nreplicationFactor: 2\n"))
	want := deployAcrossTwoBrokers(s)
	want[doomed.Name] = "1 of 1 partition is under-replicated"
	s.Must(s.Kafka.Brokers[1].Stop())
	awaitHealth(s, want)

	// Kafka would only queue it, and could not be told to drop it again.
	s.Repo.Remove(doomed)
	s.Sync().Expect(doomed, "pending", "delete").ExpectWords("stopped broker").ExpectNoBrokerWrites()

	s.Must(s.Kafka.Brokers[1].Start(t.Context()))
	s.Await("the deletion", func() bool { return s.Sync().Of(doomed).Status == "in-sync" })
	doomed.ExpectAbsent()
}

// expectImpactWithoutLastWrite leaves no topic behind.
func expectImpactWithoutLastWrite(t *testing.T, s *scenario.Scenario) {
	old := s.Topic("old")
	old.Create(1, map[string]string{"retention.ms": "-1"})
	old.Backdate(5, 10, 40*day)
	old.Commit("stopped", 2)
	if got, want := fmt.Sprint(listUnused(t, s).Topics), "[{"+old.Name+"  5 [{stopped 3 false}]}]"; got != want {
		t.Errorf("unused gives %s, want %s", got, want)
	}
	member := old.Read(1, kgo.ConsumerGroup("reading"))
	file := old.Definition("adopt: true\nconfig: {retention.ms: 4d}\n")
	s.Repo.Commit(file)
	i := s.Report(1, "plan").Of(old).Impact
	if i == nil || *i.Messages != 5 || *i.Bytes == 0 || fmt.Sprint(i.Groups) != "[{reading 4 true} {stopped 3 false}]" || !strings.HasPrefix(i.Unknown, "cannot see the last write") {
		t.Errorf("the impact is %+v", i)
	}
	member.Close()
	s.Repo.Remove(old)
	old.Delete()
}
