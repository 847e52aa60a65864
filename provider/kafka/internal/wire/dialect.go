package wire

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// Dialect holds the little about a vendor that neither its list of requests
// nor the echo of a write can tell. The zero value is Apache Kafka.
type Dialect struct {
	// AlwaysOwn lists settings that are copied into a topic at its creation, but
	// are labelled as defaults for as long as they equal the cluster's.
	AlwaysOwn []string
	// NotSettings lists keys that are described as settings and are not.
	NotSettings []string
	// Implies, if not nil, picks out the values that a topic holds though nobody need have set them, whatever their label.
	Implies func(setting, value string, overridden bool) bool
	// Masks, if not nil, says why a value is shown in place of the topic's own, or returns "".
	Masks func(setting, value string) string
	// LooseSources says that a value equal to the default may carry either label.
	LooseSources bool
	// FactorSetting, if not empty, is the setting that changes the replication factor.
	FactorSetting string
	// NoDefaults, if not empty, is why cluster-wide settings are only compared, and never sent or checked.
	NoDefaults string
	// ByMajority says that a partition needs most of its replicas to work, and that it shows
	// a leader and every replica in sync regardless. Only the list of running brokers tells.
	ByMajority bool
	// WholeQuotas says that a quota's fraction is dropped.
	WholeQuotas bool
	// PrincipalFilter, if not empty, is what to list ACLs by, to get principals by their present names.
	PrincipalFilter string
	// fixed gives the reason for each field that cannot change in place.
	fixed map[string]string
}

var (
	redpanda = Dialect{
		AlwaysOwn:     []string{"redpanda.remote.read", "redpanda.remote.write"},
		NotSettings:   []string{"partition_count", "replication_factor"},
		Implies:       redpandaImplies,
		Masks:         redpandaMasks,
		LooseSources:  true,
		ByMajority:    true,
		WholeQuotas:   true,
		FactorSetting: "replication.factor",
		// It also applies a request that asks only for validation.
		NoDefaults: "Redpanda does not report most of what is set through Kafka's API. Use rpk cluster config set.",
	}
	confluentCloud = Dialect{PrincipalFilter: "UserV2:*"}
	mskServerless  = Dialect{fixed: map[string]string{
		"config.cleanup.policy": "MSK Serverless sets cleanup.policy only when it creates a topic",
	}}
)

// redpandaImplies covers what a topic is given at its creation, and is labelled as its own once the cluster's default differs.
func redpandaImplies(setting, value string, overridden bool) bool {
	return setting == "delete.retention.ms" && value == "-1" || setting == "redpanda.storage.mode" && (value == "unset" || !overridden)
}

func redpandaMasks(setting, value string) string {
	if setting == "write.caching" && value == "disabled" {
		return "the cluster's write_caching_default is disabled, which hides and overrules the topic's own value"
	}
	return ""
}

// checkStarted refuses the ID that every Redpanda gives until it has its own, since that does not tell one cluster from another.
func checkStarted(address, id string) error {
	if id == "redpanda.initializing" {
		return fmt.Errorf("broker %s is still starting, and does not know its cluster's ID yet", address)
	}
	return nil
}

// ErrNoReassignments is the answer of a cluster that cannot move replicas.
const ErrNoReassignments = provider.Refusal("this broker has no API for moving replicas")

// CanReplicate reports whether a topic's replication factor can change.
func (c *Cluster) CanReplicate() bool {
	return c.Dialect.FactorSetting != "" ||
		c.Supports(kmsg.AlterPartitionAssignments, 0) && c.Supports(kmsg.ListPartitionReassignments, 0) && c.Supports(kmsg.IncrementalAlterConfigs, 0)
}

func (c *Cluster) fixedFields() map[string]string {
	fixed := maps.Clone(c.Dialect.fixed)
	if !c.CanReplicate() {
		Note(&fixed, resource.ReplicationFactor, ErrNoReassignments.Error())
	}
	if !c.Supports(kmsg.CreatePartitions, 0) {
		Note(&fixed, resource.Partitions, "this broker has no API for adding partitions")
	}
	return fixed
}

func dialectOf(c *Cluster) Dialect {
	serverless := func(b Broker) bool { return strings.Contains(b.Address, "kafka-serverless.") }
	switch {
	case strings.HasPrefix(c.ID, "redpanda."):
		return redpanda
	case strings.HasPrefix(c.ID, "lkc-"):
		return confluentCloud
	case serverless(Broker{Address: c.Entry}) || slices.ContainsFunc(c.Brokers, serverless):
		return mskServerless
	}
	return Dialect{}
}
