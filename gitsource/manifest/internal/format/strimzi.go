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

const notOptedIn = "it is a Kafka cluster, whose settings are read only with the annotation " + annotationPrefix + `managed: "true"`

// strimziKafka reads a Kafka resource's broker settings. All else in it is its operator's business.
func strimziKafka(tool string) *document.Format {
	t := &table{tool: tool, defines: resource.BrokerConfig, config: spec("kafka", "config")}
	return &document.Format{Tool: tool, Place: t.place, Spell: t.spell, Read: func(r *document.Reader, o document.Object) *document.Document {
		doc := &document.Document{Key: resource.Key{Kind: t.defines.Name}}
		r.Kind, r.Layer, r.Nullable = t.defines, &doc.Base, true
		readAnnotations(r, o)
		def := resource.Definition{Unmanaged: true}
		if doc.Base.ApplyManaging(&def); doc.Base.Failure == nil && def.Unmanaged {
			r.Skipped = notOptedIn
			return doc
		}
		readToolCluster(r, doc, o, metadataName)
		r.Misspelt(o.Node, t.config)
		t.readValues(r, o)
		return doc
	}}
}
