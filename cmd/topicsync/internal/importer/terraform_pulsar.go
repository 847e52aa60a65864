package importer

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// attribute says which field of ours one of the Pulsar provider's is.
type attribute struct {
	field string
	// unset is the value by which the provider leaves it to the broker.
	unset string
	// unit is what the provider's digits count.
	unit string
}

func policy(name string) attribute { return attribute{field: resource.ConfigPrefix + name} }

func limit(name, unit string) attribute { return attribute{resource.ConfigPrefix + name, "-1", unit} }

// These are by the path of blocks that leads to each.
var (
	tenantAttributes = map[string]attribute{"admin_roles": {field: resource.AdminRoles}, "allowed_clusters": {field: resource.AllowedClusters}}

	namespaceAttributes = withShared("", map[string]attribute{
		"enable_deduplication":                                  {field: resource.ConfigPrefix + "deduplication", unset: "false"},
		"namespace_config.max_consumers_per_subscription":       limit("maxConsumersPerSubscription", ""),
		"namespace_config.max_consumers_per_topic":              limit("maxConsumersPerTopic", ""),
		"namespace_config.max_producers_per_topic":              limit("maxProducersPerTopic", ""),
		"namespace_config.message_ttl_seconds":                  limit("messageTTL", "s"),
		"namespace_config.subscription_expiration_time_minutes": limit("subscriptionExpirationTime", "m"),
		"namespace_config.replication_clusters":                 policy("replicationClusters"),
		"namespace_config.schema_compatibility_strategy":        schemaStrategy,
		"namespace_config.is_allow_auto_update_schema":          {unset: "true"},
		"namespace_config.offload_threshold_size_in_mb":         {unset: "-1"},
		"namespace_config.schema_validation_enforce":            {unset: "false"},

		"retention_policies.retention_minutes":    retentionTime,
		"retention_policies.retention_size_in_mb": policy("retentionSize"),

		"dispatch_rate.dispatch_msg_throttling_rate":               policy("dispatchRate.dispatchThrottlingRateInMsg"),
		"dispatch_rate.dispatch_byte_throttling_rate":              policy("dispatchRate.dispatchThrottlingRateInByte"),
		"dispatch_rate.rate_period_seconds":                        policy("dispatchRate.ratePeriodInSecond"),
		"subscription_dispatch_rate.dispatch_msg_throttling_rate":  policy("subscriptionDispatchRate.dispatchThrottlingRateInMsg"),
		"subscription_dispatch_rate.dispatch_byte_throttling_rate": policy("subscriptionDispatchRate.dispatchThrottlingRateInByte"),
		"subscription_dispatch_rate.rate_period_seconds":           policy("subscriptionDispatchRate.ratePeriodInSecond"),

		"topic_auto_creation.enable":     policy("topicAutoCreationConfig.allow"),
		"topic_auto_creation.type":       {field: resource.ConfigPrefix + "topicAutoCreationConfig.type", unset: "non-partitioned"},
		"topic_auto_creation.partitions": {field: resource.ConfigPrefix + "topicAutoCreationConfig.partitions", unset: "0"},
	})

	topicAttributes = withShared("topic_config.", map[string]attribute{
		"partitions":                                         {field: resource.Partitions},
		"enable_deduplication":                               policy("deduplication"),
		"topic_config.max_consumers":                         limit("maxConsumers", ""),
		"topic_config.max_producers":                         limit("maxProducers", ""),
		"topic_config.message_ttl_seconds":                   limit("messageTTL", "s"),
		"topic_config.max_unacked_messages_per_consumer":     limit("maxUnAckedMessagesPerConsumer", ""),
		"topic_config.max_unacked_messages_per_subscription": limit("maxUnAckedMessagesPerSubscription", ""),
		"topic_config.msg_publish_rate":                      limit("publishRate.publishThrottlingRateInMsg", ""),
		"topic_config.byte_publish_rate":                     limit("publishRate.publishThrottlingRateInByte", ""),
		"topic_config.compaction_threshold":                  {field: resource.ConfigPrefix + "compactionThreshold", unset: "0"},
		"topic_config.schema_compatibility_strategy":         schemaStrategy,

		"retention_policies.retention_time_minutes": retentionTime,
		"retention_policies.retention_size_mb":      policy("retentionSize"),

		"dispatch_rate.msg_dispatch_rate":        policy("dispatchRate.dispatchThrottlingRateInMsg"),
		"dispatch_rate.byte_dispatch_rate":       policy("dispatchRate.dispatchThrottlingRateInByte"),
		"dispatch_rate.dispatch_rate_period":     policy("dispatchRate.ratePeriodInSecond"),
		"dispatch_rate.relative_to_publish_rate": {unset: "false"},
	})

	retentionTime  = attribute{field: resource.ConfigPrefix + "retentionTime", unit: "m"}
	schemaStrategy = attribute{field: resource.ConfigPrefix + "schemaCompatibilityStrategy", unset: "UNDEFINED"}
	idleTime       = policy("inactiveTopicPolicies.maxInactiveDurationInSeconds")
)

// withShared adds the blocks that both namespaces and topics have. Only inactive_topic differs in its place.
func withShared(parent string, own map[string]attribute) map[string]attribute {
	maps.Copy(own, map[string]attribute{
		"persistence_policies.bookkeeper_ensemble":                 policy("persistencePolicies.bookkeeperEnsemble"),
		"persistence_policies.bookkeeper_write_quorum":             policy("persistencePolicies.bookkeeperWriteQuorum"),
		"persistence_policies.bookkeeper_ack_quorum":               policy("persistencePolicies.bookkeeperAckQuorum"),
		"persistence_policies.managed_ledger_max_mark_delete_rate": policy("persistencePolicies.managedLedgerMaxMarkDeleteRate"),

		parent + "inactive_topic.enable_delete_while_inactive": policy("inactiveTopicPolicies.deleteWhileInactive"),
		parent + "inactive_topic.delete_mode":                  policy("inactiveTopicPolicies.inactiveTopicDeleteMode"),
		parent + "inactive_topic.max_inactive_duration":        idleTime,
	})
	return own
}

func readPulsarTenant(c *conversion, r terraformResource) {
	readPulsar(c, r, resource.PulsarTenant, tenantAttributes, "tenant")
}

func readPulsarNamespace(c *conversion, r terraformResource) {
	readPulsar(c, r, resource.PulsarNamespace, namespaceAttributes, "tenant", "namespace")
}

func readPulsarTopic(c *conversion, r terraformResource) {
	switch persistence := r.nameParts(c, "topic_type"); {
	case persistence == nil:
	case persistence[0] != "persistent":
		c.omit(r.place, r.address, "topicsync manages only persistent topics")
	default:
		readPulsar(c, r, resource.PulsarTopic, topicAttributes, "tenant", "namespace", "topic_name")
	}
}

func readPulsar(c *conversion, r terraformResource, kind *resource.Kind, known map[string]attribute, nameKeys ...string) {
	name := r.nameParts(c, nameKeys...)
	if name == nil {
		return
	}
	d := c.newDraft(kind, strings.Join(name, "/"), r.place)
	c.grantable[grantTarget{r.scope(), d.Key}] = d
	for _, e := range r.attributes.pairs() {
		if !slices.Contains(nameKeys, e.key) && !slices.Contains([]string{"topic_type", "backlog_quota", "permission_grant"}, e.key) {
			c.setAttribute(d, known, e)
		}
	}
	c.setBacklogQuotas(d, r.attributes.blocks("backlog_quota"))
	for _, block := range r.attributes.blocks("permission_grant") {
		c.setGrant(d, block)
	}
}

func (c *conversion) setAttribute(d *draft, known map[string]attribute, e entry) {
	if a, listed := known[e.key]; listed {
		c.setPolicy(d, a, e)
		return
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(known)), func(path string) bool { return strings.HasPrefix(path, e.key+".") }) {
		if !e.value.is(scalar) || e.value.text != "" {
			c.omitAttribute(d, e)
		}
		return
	}
	for _, block := range e.value.asBlocks() {
		for _, inner := range block.pairs() {
			if inner.key != "dynamic" {
				inner.key = e.key + "." + inner.key
			}
			c.setAttribute(d, known, inner)
		}
	}
}

var (
	positive  = regexp.MustCompile(`^[1-9]\d*$`)
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
)

func (c *conversion) setPolicy(d *draft, a attribute, e entry) {
	if e.value.empty() {
		return
	}
	e.value = new(*e.value)
	switch e.value.text = strings.TrimSuffix(e.value.text, ".0"); {
	case a == schemaStrategy:
		e.value.text = strings.ToUpper(camelHump.ReplaceAllString(e.value.text, "${1}_$2"))
	case a == idleTime:
		e.value.text = strings.TrimSuffix(e.value.text, "s")
	case positive.MatchString(e.value.text):
		e.value.text += a.unit
	}
	switch {
	case e.value.is(scalar) && (e.value.text == "" || e.value.text == a.unset):
	case a.field == "":
		c.omit(e.place, d.part(e.key), noCounterpart)
	default:
		c.set(d, a.field, e)
	}
}

// setBacklogQuotas takes from each block the one limit that its type makes count.
func (c *conversion) setBacklogQuotas(d *draft, blocks []*node) {
	set := func(block *node, key string, a attribute) {
		c.setPolicy(d, a, entry{block.place, "backlog_quota." + key, block.get(key)})
	}
	bySize := slices.IndexFunc(blocks, func(block *node) bool { return block.textAt("type") == "destination_storage" })
	for i, block := range blocks {
		switch {
		case i == bySize:
			set(block, "limit_bytes", policy("backlogQuotaLimitSize"))
			set(block, "policy", policy("backlogQuotaRetentionPolicy"))
			continue
		case block.textAt("type") != "message_age":
			d.partial = true
			c.omit(block.place, d.part("backlog_quota"), "its type is neither destination_storage nor message_age, as written")
			continue
		case bySize < 0:
			set(block, "policy", policy("backlogQuotaRetentionPolicy"))
		case block.textAt("policy") != blocks[bySize].textAt("policy"):
			set(block, "policy", policy("backlogQuotaTimeRetentionPolicy"))
		}
		set(block, "limit_seconds", attribute{field: resource.ConfigPrefix + "backlogQuotaLimitTime", unit: "s"})
	}
}

func (c *conversion) setGrant(d *draft, grant *node) {
	switch role, actions := grant.get("role"), grant.get("actions"); {
	case role.is(computed):
		c.set(d, "", entry{role.place, "a grant", role})
	case role.empty() || actions.empty():
		d.failed = true
		c.fail(grant.place, "this grant needs both a role and actions. Add the one that is missing")
	default:
		c.set(d, resource.PermissionsPrefix+role.text, entry{actions.place, "the grant to " + role.text, actions})
	}
}

// grantTarget is a namespace or a topic of one state, or of one folder of code.
type grantTarget struct {
	scope string
	resource.Key
}

// readPulsarGrant waits for the rest, since the resource may come after its grant.
func readPulsarGrant(c *conversion, r terraformResource) { c.grants = append(c.grants, r) }

func (c *conversion) joinGrants() {
	for _, r := range c.grants {
		kind, key := resource.PulsarNamespace, "namespace"
		if topic := r.attributes.get("topic"); topic.is(computed) || r.attributes.textAt("topic") != "" {
			kind, key = resource.PulsarTopic, "topic"
		}
		name := r.nameParts(c, key)
		if name == nil {
			for target, d := range c.grantable {
				d.partial = d.partial || target.scope == r.scope()
			}
			continue
		}
		target := resource.Key{Kind: kind.Name, Name: kind.Normalize(name[0])}
		if d := c.grantable[grantTarget{r.scope(), target}]; d != nil {
			c.setGrant(d, r.attributes)
		} else {
			c.omit(r.place, r.address, target.String()+" is not imported with it. Add the grant to its definition")
		}
	}
}
