package integration

import (
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestNameThatCollidesOnTheBrokerIsBlockedAtPlanTime(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	existing, added := s.Topic("depot_scans"), s.Topic("depot.scans")
	existing.Create(1, nil)
	s.Repo.Commit(added.Definition(""))

	s.Report(1, "plan").Expect(added, "blocked", "none").ExpectWords(existing.Name, added.Name)
	s.SyncFailing().Expect(added, "blocked", "none").ExpectNoBrokerWrites()
}

func TestTopicDefinedTwiceIsUntouchedWhileTheRestApply(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	other := s.Topic("other")
	s.Repo.Commit(scenario.File{Path: "topics/copy.yaml", Content: orders.Definition(retaining("30d")).Content}, other.Definition(""))

	s.SyncFailing().Expect(other, "in-sync", "create").ExpectWords(orders.Path, "topics/copy.yaml")

	orders.ExpectConfig("retention.ms", days7)
}

func TestEditedNameCreatesOneTopicAndReleasesTheOther(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	before, packages := orders.Live(), s.Topic("packages")
	packages.Path = orders.Path
	s.Repo.Commit(packages.Definition(weekly))

	s.Report(0, "plan").Expect(packages, "pending", "create").ExpectWords("cannot be renamed")
	s.Sync().Expect(packages, "in-sync", "create").Expect(orders, "in-sync", "release")

	orders.ExpectSame(before)
}

func TestTopicRecreatedByHandIsReported(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	orders.Delete()
	orders.Create(2, map[string]string{"retention.ms": days3, "cleanup.policy": "delete"})

	s.Sync().Expect(orders, "drifted", "none").ExpectField(orders, "config.retention.ms", days7, days3).ExpectWords("recreated").ExpectNoBrokerWrites()

	orders.Set("retention.ms", days7)
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()
	if r := s.Sync().ExpectNoWrites(); strings.Contains(r.Stdout, "recreated") {
		t.Errorf("the record has not taken the new ID: %+v", r.Of(orders))
	}
}

func TestNewAddressChangesNothingButNewClusterHalts(t *testing.T) {
	s, orders := deployOrders(t, scenario.WithoutForge)
	s.ConfigureCluster("kafka.brokers", strings.Replace(s.Kafka.Addresses[0], "127.0.0.1", "localhost", 1))
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoWrites()

	replacement := s.Beside(scenario.OnRacks)
	s.ConfigureCluster("kafka.brokers", replacement.Kafka.Addresses)
	replacement.SyncFailing().ExpectWords("--rebind prod").ExpectNoWrites()

	replacement.Sync("--rebind", "prod").ExpectSummary(scenario.Summary{Add: 1})
	replacement.Topic("orders").ExpectConfig("retention.ms", days7)
	replacement.Sync().ExpectNoWrites()
}

func TestMassDisappearanceHaltsUntilRebind(t *testing.T) {
	s, topics := deployDeletable(t, "a", "b")
	s.ConfigureCluster("maxDeletes", 1)
	s.ConfigureCluster("onDrift", "revert")
	for _, topic := range topics {
		topic.Delete()
	}

	s.SyncFailing().ExpectWords("2 of the 3", "--rebind prod").ExpectNoWrites()

	s.Sync("--rebind", "prod").ExpectSummary(scenario.Summary{Add: 2, InSync: 1})
	s.Sync().ExpectSummary(scenario.Summary{InSync: 3}).ExpectNoWrites()
}
