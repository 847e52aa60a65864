package integration

import (
	"fmt"
	"slices"
	"testing"

	"topicsync/integration/internal/scenario"
)

// otherFormat is a topic with two partitions, as another tool writes it.
type otherFormat struct {
	name string
	// head takes the topic's name, and line its retention, as the tool spells a week and three days.
	head, line      string
	week, threeDays string
}

var otherFormats = []otherFormat{
	{"Strimzi", `apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata:
  name: resource-name
  labels:
    strimzi.io/cluster: main
spec:
  topicName: %s
  partitions: 2
  replicas: 1
  config:
`, "    retention.ms: %s  # agreed with billing", days7, days3},
	{"Koperator", `apiVersion: kafka.banzaicloud.io/v1alpha1
kind: KafkaTopic
metadata: {name: resource-name}
spec:
  name: %s
  clusterRef: {name: prod}
  partitions: 2
  replicationFactor: -1
  config:
`, `    "retention.ms": "%s"`, days7, days3},
	{"Redpanda", `apiVersion: cluster.redpanda.com/v1alpha2
kind: Topic
metadata: {name: %s}
spec:
  cluster:
    clusterRef: {name: main}
  partitions: 2
  additionalConfig:
    segment.ms: null
`, "    retention.ms: '%s'", days7, days3},
	{"Confluent", `apiVersion: platform.confluent.io/v1beta1
kind: KafkaTopic
metadata: {name: %s}
spec:
  partitionCount: 2
  replicas: 1
  configs:
`, `    retention.ms: "%s"`, days7, days3},
	{"Crossplane", `apiVersion: topic.kafka.crossplane.io/v1alpha1
kind: Topic
metadata: {name: %s}
spec:
  forProvider:
    partitions: 2
    replicationFactor: 1
    config:
`, `      retention.ms: "%s"`, days7, days3},
	{"Jikkou", `apiVersion: kafka.jikkou.io/v1
kind: KafkaTopicList
items:
  - metadata: {name: %s}
    spec:
      partitions: 2
      configs:
`, "        retention.ms: %s", days7, days3},
	{"topicctl", `meta: {name: %s, cluster: main, environment: live, region: north}
spec:
  partitions: 2
  replicationFactor: 1
  placement: {strategy: any}
`, "  retentionMinutes: %s", "10080", "4320"},
}

func TestDriftIsProposedInTheFilesOwnFormat(t *testing.T) {
	t.Parallel()
	for i, format := range otherFormats {
		t.Run(format.name, func(t *testing.T) {
			// The format plays no part in what a forge is sent, so one will do.
			onForge, options := i == 0, []scenario.Option{scenario.WithoutForge}
			if onForge {
				options = nil
			}
			s := scenario.New(t, options...)
			orders := s.Topic("orders")
			before, after := fmt.Sprintf(format.line, format.week), fmt.Sprintf(format.line, format.threeDays)
			s.Deploy(scenario.File{Path: orders.Path, Content: fmt.Sprintf(format.head, orders.Name) + before + "\n"})
			orders.ExpectPartitions(2)
			orders.ExpectConfig("retention.ms", days7)

			branch := proposeBranch(t, s, orders, days3)
			if got, want := s.Repo.Changes(branch), []string{"-" + before, "+" + after}; !slices.Equal(got, want) {
				t.Errorf("%s changes %q, want %q", branch, got, want)
			}
			if onForge {
				s.OnlyOpen().Merge("merge")
			} else {
				s.Repo.Merge(branch)
			}

			s.Report(0, "plan", "--detailed-exitcode").ExpectSummary(scenario.Summary{InSync: 1})
			s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()
			orders.ExpectConfig("retention.ms", days3)
			s.Sync().ExpectNoWrites()
		})
	}
}
