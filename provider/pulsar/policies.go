package pulsar

import (
	"net/http"
	"slices"

	"topicsync/reconcile/resource"
)

// The fields that have rules of their own.
const (
	messageTTL      = "config.messageTTL"
	retentionTime   = "config.retentionTime"
	retentionSize   = "config.retentionSize"
	quotaSize       = "config.backlogQuotaLimitSize"
	quotaTime       = "config.backlogQuotaLimitTime"
	quotaPolicy     = "config.backlogQuotaRetentionPolicy"
	quotaTimePolicy = "config.backlogQuotaTimeRetentionPolicy"
	deletesIdle     = "config.inactiveTopicPolicies.deleteWhileInactive"
	idleMode        = "config.inactiveTopicPolicies.inactiveTopicDeleteMode"
	idleSeconds     = "config.inactiveTopicPolicies.maxInactiveDurationInSeconds"
	replication     = "config.replicationClusters"
	bundles         = "config.bundles"
	compaction      = "config.compactionThreshold"

	subscriptionExpiry = "config.subscriptionExpirationTime"
)

// policy is what one path below a namespace or topic holds.
type policy struct {
	path string
	// key is where a namespace's own answer has it.
	key string
	// perCluster says that the namespace's answer has a value for each cluster.
	perCluster bool
	// method sets it, if POST does not.
	method string
	// inQuery says that the value goes in the query; a body would unset it.
	inQuery bool
	// blank is the value that stands for unset, where Pulsar has one.
	blank   string
	members []member
}

// member is one field of a policy. A policy that is a bare value has one, with no key.
type member struct {
	field, key string
	// filler is sent when nobody names the member. With none, it is left out.
	filler string
}

func bare(field string) []member { return []member{{field: resource.ConfigPrefix + field}} }

var (
	// It comes first, since a new topic is exposed to idle deletion until it is written.
	idlePolicy = &policy{path: "inactiveTopicPolicies", key: "inactive_topic_policies", members: []member{
		{deletesIdle, "deleteWhileInactive", "false"},
		{idleMode, "inactiveTopicDeleteMode", "delete_when_no_subscriptions"},
		{idleSeconds, "maxInactiveDurationSeconds", "60"},
	}}
	retentionPolicy = &policy{path: "retention", key: "retention_policies", members: []member{
		{retentionTime, "retentionTimeInMinutes", "-1"}, {retentionSize, "retentionSizeInMB", "-1"},
	}}
	// It is read whole and written a type at a time: see quota.go.
	backlogPolicy = &policy{path: "backlogQuotaMap", key: "backlog_quota_map", members: []member{
		{field: quotaSize, filler: "-1"}, {field: quotaTime, filler: "-1"}, {field: quotaPolicy}, {field: quotaTimePolicy},
	}}

	sharedPolicies = []*policy{
		idlePolicy, retentionPolicy, backlogPolicy,
		{path: "maxConsumersPerSubscription", key: "max_consumers_per_subscription", members: bare("maxConsumersPerSubscription")},
		dispatchRate("dispatchRate", "topicDispatchRate"),
		dispatchRate("subscriptionDispatchRate", "subscriptionDispatchRate"),
		dispatchRate("replicatorDispatchRate", "replicatorDispatchRate"),
		{path: "publishRate", key: "publishMaxMessageRate", perCluster: true, members: object("publishRate",
			member{key: "publishThrottlingRateInMsg", filler: "-1"}, member{key: "publishThrottlingRateInByte", filler: "-1"})},
		{path: "subscribeRate", key: "clusterSubscribeRate", perCluster: true, members: object("subscribeRate",
			member{key: "subscribeThrottlingRatePerConsumer", filler: "-1"}, member{key: "ratePeriodInSecond", filler: "30"})},
		{path: "persistence", key: "persistence", members: object("persistencePolicies",
			member{key: "bookkeeperEnsemble"}, member{key: "bookkeeperWriteQuorum"}, member{key: "bookkeeperAckQuorum"},
			member{key: "managedLedgerMaxMarkDeleteRate", filler: "-1"})},
	}

	namespacePolicies = slices.Concat(sharedPolicies, []*policy{
		{path: "messageTTL", key: "message_ttl_in_seconds", members: bare("messageTTL")},
		{path: "deduplication", key: "deduplicationEnabled", members: bare("deduplication")},
		{path: "compactionThreshold", key: "compaction_threshold", method: http.MethodPut, members: bare("compactionThreshold")},
		{path: "schemaCompatibilityStrategy", key: "schema_compatibility_strategy", method: http.MethodPut, blank: "UNDEFINED", members: bare("schemaCompatibilityStrategy")},
		{path: "maxProducersPerTopic", key: "max_producers_per_topic", members: bare("maxProducersPerTopic")},
		{path: "maxConsumersPerTopic", key: "max_consumers_per_topic", members: bare("maxConsumersPerTopic")},
		{path: "subscriptionExpirationTime", key: "subscription_expiration_time_minutes", members: bare("subscriptionExpirationTime")},
		{path: "autoTopicCreation", key: "autoTopicCreationOverride", members: []member{
			{"config.topicAutoCreationConfig.allow", "allowAutoTopicCreation", "false"},
			{"config.topicAutoCreationConfig.type", "topicType", "non-partitioned"},
			{"config.topicAutoCreationConfig.partitions", "defaultNumPartitions", ""},
		}},
		{path: "replication", key: "replication_clusters", members: bare("replicationClusters")},
	})

	topicPolicies = slices.Concat(sharedPolicies, []*policy{
		{path: "messageTTL", inQuery: true, members: bare("messageTTL")},
		{path: "deduplicationEnabled", members: bare("deduplication")},
		{path: "compactionThreshold", members: bare("compactionThreshold")},
		{path: "schemaCompatibilityStrategy", method: http.MethodPut, members: bare("schemaCompatibilityStrategy")},
		{path: "maxProducers", members: bare("maxProducers")},
		{path: "maxConsumers", members: bare("maxConsumers")},
		{path: "maxUnackedMessagesOnConsumer", members: bare("maxUnAckedMessagesPerConsumer")},
		{path: "maxUnackedMessagesOnSubscription", members: bare("maxUnAckedMessagesPerSubscription")},
	})
)

func dispatchRate(name, key string) *policy {
	return &policy{path: name, key: key, perCluster: true, members: object(name,
		member{key: "dispatchThrottlingRateInMsg", filler: "-1"}, member{key: "dispatchThrottlingRateInByte", filler: "-1"},
		member{key: "ratePeriodInSecond", filler: "1"})}
}

// object names the fields of a policy whose keys are the same in files and on the wire.
func object(name string, members ...member) []member {
	for i := range members {
		members[i].field = resource.ConfigPrefix + name + "." + members[i].key
	}
	return members
}

func policiesOf(kind string) []*policy {
	if kind == topicKind {
		return topicPolicies
	}
	return namespacePolicies
}

// among returns those of the policy's fields that are keys of m.
func among[V any](p *policy, m map[string]V) (names []string) {
	for _, member := range p.members {
		if _, ok := m[member.field]; ok {
			names = append(names, member.field)
		}
	}
	return names
}
