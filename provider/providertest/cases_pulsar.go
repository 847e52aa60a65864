package providertest

import (
	"maps"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// policies reads "messageTTL=60 retentionTime=5". A name with a leading slash is not under config.
func policies(texts ...string) resource.Fields {
	fields := resource.Fields{}
	for pair := range strings.FieldsSeq(strings.Join(texts, " ")) {
		name, value, _ := strings.Cut(pair, "=")
		if top, ok := strings.CutPrefix(name, "/"); ok {
			fields[top] = value
		} else {
			fields[resource.ConfigPrefix+name] = value
		}
	}
	return fields
}

func versions(texts ...string) (all []resource.Fields) {
	for _, text := range texts {
		all = append(all, policies(text))
	}
	return all
}

// everyField gives each of the kind's policies a value: the lowest that is at least 1, or the last choice.
func everyField(kind *resource.Kind, others string) resource.Fields {
	fields := resource.Fields{}
	for _, field := range kind.Fields {
		switch {
		case field.Intrinsic:
		case field.Type == resource.Enum:
			fields[field.Name] = field.Choices[len(field.Choices)-1]
		case field.Type == resource.Bool:
			fields[field.Name] = "false"
		default:
			fields[field.Name] = "1"
		}
	}
	maps.Copy(fields, policies("retentionTime=5 retentionSize=5 backlogQuotaRetentionPolicy=producer_exception", others))
	return fields
}

var pulsarTenantCases = []Case{
	{
		Name:     "roles are changed, emptied and reset",
		Versions: versions("/adminRoles=admin,ops", "/adminRoles=ops", "/adminRoles=", "", "/adminRoles=a", ""),
		Field:    resource.AdminRoles, Value: resource.Of("intruder"),
	},
	{Name: "it is deleted by hand", Versions: versions(""), Field: resource.Exists, Value: resource.Absent},
}

// pulsarPolicyCases hold for both namespaces and topics.
var pulsarPolicyCases = []Case{
	{
		Name:     "0 and unset are distinct",
		Versions: versions("messageTTL=21600", "messageTTL=0", "", "messageTTL=0"),
		Field:    "config.messageTTL",
	},
	{
		Name: "half of a retention",
		Versions: versions("retentionTime=60", "retentionTime=60 retentionSize=4769", "retentionSize=4769", "retentionTime=0",
			"retentionTime=-1", "retentionTime=-1 retentionSize=-1", "", "retentionSize=-1", ""),
		Field: "config.messageTTL", Value: resource.Of("5"),
	},
	{
		Name: "retention and quota rise and fall together",
		Versions: versions(
			"retentionSize=20 retentionTime=20 backlogQuotaLimitSize=10485760 backlogQuotaLimitTime=600",
			"retentionSize=200 retentionTime=200 backlogQuotaLimitSize=104857600 backlogQuotaLimitTime=6000",
			"retentionSize=2 retentionTime=400 backlogQuotaLimitSize=1048576 backlogQuotaLimitTime=18000",
			"retentionSize=2 retentionTime=1"),
		Field: "config.messageTTL", Value: resource.Of("5"),
	},
	{
		Name: "quotas and their policy",
		Versions: versions("backlogQuotaLimitTime=600", "backlogQuotaLimitTime=600 backlogQuotaRetentionPolicy=consumer_backlog_eviction",
			"backlogQuotaLimitSize=0 backlogQuotaLimitTime=600", "backlogQuotaLimitSize=-1", "backlogQuotaRetentionPolicy=producer_exception", ""),
		Field: "config.messageTTL", Value: resource.Of("5"),
	},
	{
		Name: "one member of each object",
		Versions: versions("inactiveTopicPolicies.deleteWhileInactive=false dispatchRate.dispatchThrottlingRateInMsg=10 publishRate.publishThrottlingRateInByte=0",
			"inactiveTopicPolicies.deleteWhileInactive=true dispatchRate.dispatchThrottlingRateInByte=-1 subscribeRate.ratePeriodInSecond=5", ""),
		Field: "config.messageTTL", Value: resource.Of("5"),
	},
	{
		Name:     "roles are granted, changed and revoked",
		Versions: versions("/permissions.billing=consume,produce /permissions.svc.a+b@example.com=consume", "/permissions.billing=consume /permissions.idle="),
		Field:    "permissions.intruder", Value: resource.Of("produce"),
	},
}

var pulsarNamespaceCases = slices.Concat(pulsarPolicyCases, []Case{
	{
		Name:     "every policy is set and reset",
		Versions: []resource.Fields{everyField(resource.PulsarNamespace, "topicAutoCreationConfig.allow=true bundles=2"), {}, policies("topicAutoCreationConfig.allow=false")},
		Field:    resource.Exists, Value: resource.Absent,
	},
})

var pulsarTopicCases = slices.Concat(pulsarPolicyCases, []Case{
	{
		Name:     "every policy is set and reset",
		Versions: []resource.Fields{everyField(resource.PulsarTopic, "/partitions=2"), policies("/partitions=2")},
		Field:    resource.Exists, Value: resource.Absent,
	},
	{Name: "partitions grow", Versions: versions("/partitions=1", "/partitions=3"), Field: resource.Partitions, Value: resource.Of("4")},
})
