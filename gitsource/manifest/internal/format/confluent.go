package format

import (
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

var confluent = &api{
	current: "platform.confluent.io/v1beta1",
	kinds:   map[string]*document.Format{"KafkaTopic": confluentTopic.format()},
}

var confluentTopic = &table{
	tool:        "Confluent for Kubernetes",
	defines:     resource.Topic,
	names:       []yamldoc.Path{spec("name"), metadataName},
	cluster:     spec("kafkaClusterRef", "name"),
	fields:      map[string]yamldoc.Path{resource.Partitions: spec("partitionCount"), resource.ReplicationFactor: spec("replicas")},
	config:      spec("configs"),
	onlyStrings: true,
	marks:       []mark{{"platform.confluent.io/block-reconcile", "true"}},
	others:      []yamldoc.Path{spec("kafkaClusterRef", "namespace")},
}
