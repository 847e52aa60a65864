package integration

import (
	"testing"

	"topicsync/integration/internal/scenario"
	"topicsync/provider/kafka/kafkatest"
)

func TestDriftOnOneClusterNeverChangesAnother(t *testing.T) {
	prod := scenario.New(t, scenario.WithoutForge)
	staging := prod.AddCluster("staging", scenario.OnRacks)
	orders, stagedOrders, audit := prod.Topic("orders"), staging.Topic("orders"), prod.Topic("audit")
	prod.Repo.Commit(
		scenario.File{Path: "topics/profiles.yaml", Content: "kind: Profile\nname: weekly\nconfig:\n  retention.ms: 7d\n"},
		orders.Definition("profile: weekly\npartitions: 2\nconfig:\n  segment.ms: 3d\noverrides:\n  staging: {partitions: 1}\n"),
		audit.Definition("profile: weekly\nclusters: [prod]\n"))
	prod.Sync().ExpectSummary(scenario.Summary{Add: 3})
	orders.ExpectPartitions(2)
	stagedOrders.ExpectPartitions(1)
	staging.Topic("audit").ExpectAbsent()

	// One value comes from the profile, and one from the shared definition.
	for cluster, topic := range map[string]*scenario.Topic{"prod": orders, "staging": stagedOrders} {
		value := map[string]string{"prod": days30, "staging": days20}[cluster]
		topic.Set("retention.ms", value)
		topic.Set("segment.ms", value)
		drifted := prod.Sync().ExpectSummary(scenario.Summary{Drifted: 1, InSync: 2}).On(cluster).Of(topic)
		expectPrefix(t, drifted.Review.Branch, "topicsync/drift/"+cluster+"/")
		prod.Repo.Merge(drifted.Review.Branch)
		prod.Sync().ExpectSummary(scenario.Summary{InSync: 3})
	}

	orders.ExpectConfig("retention.ms", days30)
	stagedOrders.ExpectConfig("retention.ms", days20)
	audit.ExpectConfig("retention.ms", days7)
}

func TestDiscoveryDefinesATopicForItsOwnClusterOnly(t *testing.T) {
	prod, topics := discovering(t, "user", "parcels")
	staging := prod.AddCluster("staging", scenario.OnRacks)
	prod.Sync()
	prod.Repo.Merge(discoveryBranch)

	staging.Sync().ExpectSummary(scenario.Summary{InSync: 1}).ExpectNoBrokerWrites().On("prod").Expect(topics[0], "in-sync", "adopt")
}

func TestClustersWithTheirOwnPathsFailAlone(t *testing.T) {
	prod := scenario.New(t, scenario.WithoutForge)
	staging := prod.AddCluster("staging", scenario.Emulated(kafkatest.Apache()))
	prod.ConfigureCluster("path", "prod")
	prod.Configure("clusters.staging.path", "staging")
	orders, stagedOrders := prod.Topic("orders"), staging.Topic("orders")
	orders.Path, stagedOrders.Path = "prod/orders.yaml", "staging/orders.yaml"
	prod.Deploy(orders.Definition(weekly), stagedOrders.Definition(retaining("3d")))
	stagedOrders.ExpectConfig("retention.ms", days3)

	staging.Kafka.Emulation.Stop()
	prod.Configure("clusters.staging.kafka.timeout", "2s")
	prod.Repo.Commit(orders.Definition(retaining("30d")))
	prod.SyncFailing().On("prod").Expect(orders, "in-sync", "update")

	orders.ExpectConfig("retention.ms", days30)
	expectNoProposal(t, prod)
}
