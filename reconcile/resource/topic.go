package resource

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The fields of a Kafka topic that are not settings.
const (
	Partitions        = "partitions"
	ReplicationFactor = "replicationFactor"
)

// Topic is a topic on a Kafka-protocol broker.
var Topic = describe(Kind{
	Name:   "Topic",
	Doc:    "A topic on Apache Kafka, Redpanda or another Kafka-protocol service.",
	Broker: Kafka,
	Fields: slices.Concat([]*Field{
		{Name: Partitions, Type: Integer, Range: int32From(1), Intrinsic: true, GrowOnly: true,
			Doc: "Number of partitions. It can only grow. Omitted, the broker chooses and it is not managed."},
		{Name: ReplicationFactor, Type: Integer, Range: &Range{1, math.MaxInt16}, Intrinsic: true, Slow: true,
			Doc: "Copies of each partition. Omitted, the broker chooses and it is not managed."},
	}, settings(topicSettings)),
	Other:     vendorSetting,
	CheckName: checkTopicName,
	Owner:     topicOwner,
	// Kafka's metric names turn dots into underscores, so it refuses names that differ only so.
	Fold: func(name string) string { return strings.ReplaceAll(name, ".", "_") },
})

// settings renames fields to lie under "config:", and marks them as inherited.
func settings(fields []*Field) []*Field {
	for _, field := range fields {
		field.Name = ConfigPrefix + field.Name
		field.Inherits = true
	}
	return fields
}

// vendorSetting types an unlisted setting by Kafka's naming conventions.
func vendorSetting(name string) *Field {
	key, isSetting := strings.CutPrefix(name, ConfigPrefix)
	if !isSetting {
		return nil
	}
	field := &Field{Name: name, Type: unitInName(key), Inherits: true, Discards: vendorGuards[key]}
	if strings.Contains(key, "retention.") || strings.Contains(key, ".hotset.") {
		field.Discards = lowersLimit
	}
	return field
}

func checkTopicName(name string) error {
	illegal := strings.IndexFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
	})
	switch {
	case name == "" || name == "." || name == "..":
		return errors.New("a topic's name cannot be empty, . or .. in Kafka. Choose another")
	case illegal >= 0:
		return fmt.Errorf("a topic's name cannot hold %q. Use ASCII letters, digits, dots, underscores and hyphens", []rune(name[illegal:])[0])
	case len(name) > 249:
		return fmt.Errorf("a topic's name has at most 249 characters, and this has %d. Shorten it", len(name))
	}
	return nil
}

// topicOwners is searched in order; the last row takes any other name with a leading underscore.
var topicOwners = []struct {
	owner    string
	patterns []string
}{
	{"Kafka", []string{"__consumer_offsets", "__transaction_state", "__share_group_state", "__cluster_metadata", "__remote_log_metadata"}},
	{"ksqlDB", []string{"_confluent-ksql-*", "*ksql_processing_log"}},
	{"Confluent", []string{"_confluent*", "confluent-audit-log-events"}},
	{"Schema Registry", []string{"_schemas", "_exporter_*"}},
	{"Kafka Connect", []string{"connect-configs", "connect-offsets", "connect-status", "connect-cluster-configs", "connect-cluster-offsets", "connect-cluster-status"}},
	{"Kafka Streams", []string{
		"*-changelog", "*-repartition", "*-subscription-registration-topic", "*-subscription-response-topic",
		"*-SUBSCRIPTION-REGISTRATION-*-topic", "*-SUBSCRIPTION-RESPONSE-*-topic",
	}},
	{"MirrorMaker 2", []string{
		"mm2-configs.*.internal", "mm2-offsets.*.internal", "mm2-status.*.internal", "mm2-offset-syncs.*.internal",
		"*.checkpoints.internal", "heartbeats", "*.heartbeats",
		"mirrormaker2-cluster-configs", "mirrormaker2-cluster-offsets", "mirrormaker2-cluster-status",
	}},
	{"Cruise Control", []string{"__CruiseControlMetrics", "__KafkaCruiseControl*", "strimzi.cruisecontrol.*"}},
	{"Strimzi", []string{"__strimzi*"}},
	{"Amazon MSK", []string{"__amazon_msk_*"}},
	{"Redpanda", []string{"_redpanda.*", "__redpanda*", "_internal_connectors_*"}},
	{"Debezium", []string{"__debezium-heartbeat.*", "schema-changes.*", "schemahistory.*"}},
	{"Conduktor", []string{"_conduktor_*"}},
	{"Kpow", []string{"__oprtr_*"}},
	{"the broker or one of its tools", []string{"_*"}},
}

func topicOwner(name string) string {
	for _, row := range topicOwners {
		if MatchAny(row.patterns, name) {
			return row.owner
		}
	}
	return ""
}
