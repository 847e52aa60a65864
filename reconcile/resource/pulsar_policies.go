package resource

import (
	"slices"
	"strconv"
)

// Policies have the names that the Pulsar resources operator gives them.

const mebibyte = 1 << 20

// Evicts is the backlog quota policy that drops unread messages.
const Evicts = "consumer_backlog_eviction"

var (
	quotaPolicies = []string{"producer_request_hold", "producer_exception", Evicts}
	whileIdleGoes = &Condition{ConfigPrefix + "inactiveTopicPolicies.deleteWhileInactive", "true"}
)

// sharedPolicies returns those that both namespaces and topics have.
func sharedPolicies() []*Field {
	return slices.Concat(
		[]*Field{
			{Name: "messageTTL", Type: Duration, Unit: second, Range: int32From(0), Discards: lowersExpiry,
				Doc: "Age at which unread messages expire; 0 is never."},
			{Name: "deduplication", Type: Bool, Doc: "Whether the broker drops messages that a producer repeats."},
			count("maxConsumersPerSubscription", "Most consumers on one subscription"),
			{Name: "compactionThreshold", Type: Size, Range: atLeast(0), Doc: "Backlog at which compaction starts; 0 is never."},
			{Name: "schemaCompatibilityStrategy", Type: Enum, Doc: "Which changes of schema are accepted.", Choices: []string{
				"ALWAYS_INCOMPATIBLE", "ALWAYS_COMPATIBLE", "BACKWARD", "FORWARD", "FULL", "BACKWARD_TRANSITIVE", "FORWARD_TRANSITIVE", "FULL_TRANSITIVE",
			}},
		},
		together("retention",
			&Field{Name: "retentionTime", Type: Duration, Unit: minute, Range: int32From(-1), Discards: lowersLimit,
				Doc: "How long read messages are kept; -1 is for ever, 0 not at all."},
			&Field{Name: "retentionSize", Type: Size, Unit: mebibyte, Range: &Range{-1, 1<<43 - 1}, Discards: lowersLimit, Akin: inMillionsOfBytes,
				Doc: "Size of the read messages that each topic keeps; -1 is no limit, 0 none."}),
		backlogQuota(),
		object("inactiveTopicPolicies",
			&Field{Name: "deleteWhileInactive", Type: Bool, Discards: turnsOn, Doc: "Whether Pulsar deletes an idle topic."},
			&Field{Name: "inactiveTopicDeleteMode", Type: Enum, Choices: []string{"delete_when_no_subscriptions", "delete_when_subscriptions_caught_up"},
				Discards: becomes("delete_when_subscriptions_caught_up"), DiscardsUnder: whileIdleGoes, Doc: "What counts as idle."},
			&Field{Name: "maxInactiveDurationInSeconds", Type: Integer, Range: int32From(0), Discards: lowersLimit, DiscardsUnder: whileIdleGoes,
				Doc: "How long a topic may be idle."}),
		dispatchRate("dispatchRate", "from a topic"),
		dispatchRate("subscriptionDispatchRate", "to one subscription"),
		dispatchRate("replicatorDispatchRate", "to another cluster"),
		object("publishRate",
			&Field{Name: "publishThrottlingRateInMsg", Type: Integer, Range: int32From(-1), Doc: "Messages accepted each second; 0 or -1 is no limit."},
			&Field{Name: "publishThrottlingRateInByte", Type: Size, Range: atLeast(-1), Doc: "Bytes accepted each second; 0 or -1 is no limit."}),
		object("subscribeRate",
			&Field{Name: "subscribeThrottlingRatePerConsumer", Type: Integer, Range: int32From(-1), Doc: "Times that a consumer may subscribe in a period; 0 or -1 is no limit."},
			period()),
		object("persistencePolicies",
			&Field{Name: "bookkeeperEnsemble", Type: Integer, Range: int32From(1), Doc: "Bookies that a ledger is spread over."},
			&Field{Name: "bookkeeperWriteQuorum", Type: Integer, Range: int32From(0), Doc: "Copies of each entry."},
			&Field{Name: "bookkeeperAckQuorum", Type: Integer, Range: int32From(0), Doc: "Copies that must be written before a reply."},
			&Field{Name: "managedLedgerMaxMarkDeleteRate", Type: Decimal, Doc: "Acknowledgement positions stored each second; 0 is no limit."}),
	)
}

var namespacePolicies = slices.Concat(
	[]*Field{
		count("maxProducersPerTopic", "Most producers on one topic"),
		count("maxConsumersPerTopic", "Most consumers on one topic"),
		{Name: "subscriptionExpirationTime", Type: Duration, Unit: minute, Range: int32From(0), Discards: lowersExpiry,
			Doc: "Idle time after which a subscription is deleted; 0 is never."},
		{Name: "replicationClusters", Type: Set, Intrinsic: true, Discards: dropsMember,
			Doc: "Clusters that hold its topics, this one among them. Omitted, it is not managed."},
		{Name: "bundles", Type: Integer, Range: int32From(1), Transient: true,
			Doc: "Bundles at creation. Pulsar splits them by itself, so it is never compared."},
	},
	object("topicAutoCreationConfig",
		&Field{Name: "allow", Type: Bool, Doc: "Whether a client creates a topic by using it."},
		&Field{Name: "type", Type: Enum, Choices: []string{"non-partitioned", "partitioned"}, Doc: "What kind of topic it gets."},
		&Field{Name: "partitions", Type: Integer, Range: int32From(1), Doc: "Partitions that such a topic gets, if it is partitioned."}),
)

var topicPolicies = []*Field{
	count("maxProducers", "Most producers"),
	count("maxConsumers", "Most consumers"),
	count("maxUnAckedMessagesPerConsumer", "Most unacknowledged messages that one consumer holds"),
	count("maxUnAckedMessagesPerSubscription", "Most unacknowledged messages that one subscription holds"),
}

func backlogQuota() []*Field {
	const policy, timePolicy = "backlogQuotaRetentionPolicy", "backlogQuotaTimeRetentionPolicy"
	return together("backlogQuota",
		&Field{Name: "backlogQuotaLimitSize", Type: Size, Range: atLeast(-1), Discards: lowersLimit, DiscardsUnder: &Condition{ConfigPrefix + policy, Evicts},
			Doc: "Size of unread messages at which the quota's policy applies; -1 is no limit."},
		&Field{Name: "backlogQuotaLimitTime", Type: Duration, Unit: second, Range: int32From(-1), Discards: lowersLimit, DiscardsUnder: &Condition{ConfigPrefix + timePolicy, Evicts},
			Doc: "Age of unread messages at which the quota's policy applies; -1 is no limit."},
		&Field{Name: policy, Type: Enum, Choices: quotaPolicies, Discards: becomes(Evicts),
			Doc: "What happens at either limit. Omitted, the policy in effect is kept."},
		&Field{Name: timePolicy, Type: Enum, Choices: quotaPolicies, Discards: becomes(Evicts),
			Doc: "What happens at the limit by age, where that differs."})
}

func dispatchRate(name, where string) []*Field {
	return object(name,
		&Field{Name: "dispatchThrottlingRateInMsg", Type: Integer, Range: int32From(-1), Doc: "Messages sent " + where + " in a period; 0 or -1 is no limit."},
		&Field{Name: "dispatchThrottlingRateInByte", Type: Size, Range: atLeast(-1), Doc: "Bytes sent " + where + " in a period; 0 or -1 is no limit."},
		period())
}

func period() *Field {
	return &Field{Name: "ratePeriodInSecond", Type: Integer, Range: int32From(0), Doc: "Length of the period."}
}

func count(name, doc string) *Field {
	return &Field{Name: name, Type: Integer, Range: int32From(0), Doc: doc + "; 0 is no limit."}
}

func together(group string, fields ...*Field) []*Field {
	for _, field := range fields {
		field.Group = group
	}
	return fields
}

// object is a group that files write as a nested map.
func object(name string, fields ...*Field) []*Field {
	for _, field := range fields {
		field.Name = name + "." + field.Name
	}
	return together(name, fields...)
}

// inMillionsOfBytes spots the operator's work: it counts a size in millions of
// bytes, rounding up, where the broker counts in mebibytes. So 2Gi is 2148.
func inMillionsOfBytes(declared, live Value) bool {
	mebibytes, errDeclared := strconv.ParseInt(declared.Text, 10, 64)
	millions, errLive := strconv.ParseInt(live.Text, 10, 64)
	most := (mebibytes*mebibyte + 1e6 - 1) / 1e6
	return errDeclared == nil && errLive == nil && mebibytes > 0 && millions > (mebibytes-1)*mebibyte/1e6 && millions <= most
}
