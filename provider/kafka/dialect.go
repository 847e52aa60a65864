package kafka

import (
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/reconcile/resource"
)

// dialect holds the little about a vendor that neither its list of requests
// nor the echo of a write can tell. The zero value is Apache Kafka.
type dialect struct {
	// alwaysOwn lists settings that are copied into a topic at its creation, but
	// are labelled as defaults for as long as they equal the cluster's.
	alwaysOwn []string
	// notSettings lists keys that are described as settings and are not.
	notSettings []string
	// looseSources says that a value equal to the default may carry either label.
	looseSources bool
	// factorSetting, if not empty, is the setting that changes the replication factor.
	factorSetting string
	// noDefaults, if not empty, is why cluster-wide settings are only compared, and never sent or checked.
	noDefaults string
	// fixed gives the reason for each field that cannot change in place.
	fixed map[string]string
}

var (
	redpanda = dialect{
		alwaysOwn:     []string{"redpanda.remote.read", "redpanda.remote.write"},
		notSettings:   []string{"partition_count", "replication_factor"},
		looseSources:  true,
		factorSetting: "replication.factor",
		// It also applies a request that asks only for validation.
		noDefaults: "Redpanda does not report most of what is set through Kafka's API. Use rpk cluster config set.",
	}
	mskServerless = dialect{fixed: map[string]string{
		"config.cleanup.policy": "MSK Serverless sets cleanup.policy only when it creates a topic",
	}}
)

func (c *cluster) fixedFields() map[string]string {
	fixed := maps.Clone(c.dialect.fixed)
	if !c.canReplicate() {
		note(&fixed, resource.ReplicationFactor, errNoReassignments.Error())
	}
	if !c.supports(kmsg.CreatePartitions, 0) {
		note(&fixed, resource.Partitions, "this broker has no API for adding partitions")
	}
	return fixed
}

func dialectOf(c *cluster) dialect {
	serverless := func(b broker) bool { return strings.Contains(b.address, "kafka-serverless.") }
	switch {
	case strings.HasPrefix(c.id, "redpanda."):
		return redpanda
	case serverless(broker{address: c.entry}) || slices.ContainsFunc(c.brokers, serverless):
		return mskServerless
	}
	return dialect{}
}
