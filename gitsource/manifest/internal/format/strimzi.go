package format

import (
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var (
	strimzi = strimziAs("Strimzi", "kafka.strimzi.io/v1", "strimzi.io")
	// IBM Event Streams is Strimzi under another name.
	eventStreams = strimziAs("Event Streams", "eventstreams.ibm.com/v1beta2", "eventstreams.ibm.com")
)

func strimziAs(tool, apiVersion, domain string) *api {
	topic := &table{
		tool:    tool,
		defines: resource.Topic,
		names:   []yamldoc.Path{spec("topicName"), metadataName},
		cluster: yamldoc.Path{"metadata", "labels", domain + "/cluster"},
		fields:  map[string]yamldoc.Path{resource.Partitions: spec("partitions"), resource.ReplicationFactor: spec("replicas")},
		config:  spec("config"),
		marks:   []mark{{domain + "/managed", "false"}, {domain + "/pause-reconciliation", "true"}},
	}
	return &api{
		current: apiVersion,
		kinds:   map[string]*document.Format{"KafkaTopic": topic.format(), "KafkaUser": strimziUser(tool, domain)},
		optIn:   map[string]*document.Format{"Kafka": strimziKafka(tool)},
		skipped: map[string]string{
			"Kafka": notOptedIn,
		},
	}
}
