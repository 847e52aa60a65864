package format

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// topicctlSettings lists the only settings that topicctl takes.
var topicctlSettings = strings.Fields(`
	cleanup.policy compression.type delete.retention.ms file.delete.delay.ms flush.messages flush.ms
	follower.replication.throttled.replicas index.interval.bytes leader.replication.throttled.replicas
	local.retention.bytes local.retention.ms max.compaction.lag.ms max.message.bytes message.format.version
	message.timestamp.difference.max.ms message.timestamp.type min.cleanable.dirty.ratio min.compaction.lag.ms
	min.insync.replicas preallocate remote.log.msk.disable.policy remote.storage.enable retention.bytes retention.ms
	segment.bytes segment.index.bytes segment.jitter.ms segment.ms unclean.leader.election.enable`)

var environmentVariable = regexp.MustCompile(`\$[\w{*#$@!?-]`)

func topicctlRefuses(d document.Draft, field, text string) string {
	entry, _ := resource.ParseACL(field)
	setting, isSetting := strings.CutPrefix(field, resource.ConfigPrefix)
	var placement string
	if strategy := d.Get(spec("placement", "strategy")); strategy != nil {
		placement = strategy.Text
	}
	switch {
	case environmentVariable.MatchString(field + " " + text):
		return "would take its $ for a variable"
	case entry.Resource == "user":
		return "has no ACLs on a user"
	case slices.Contains(laterOperations, entry.Operation):
		return "has no operation " + entry.Operation
	case field == resource.Partitions && strings.HasPrefix(placement, "static"), field == resource.ReplicationFactor && placement == "static":
		return "needs spec.placement to be changed with it"
	case isSetting && !slices.Contains(topicctlSettings, setting):
		return "does not know that setting"
	case text == "-2" && strings.HasPrefix(setting, "local."), text == "-1" && setting == "delete.retention.ms":
		return "does not take that value"
	case strings.HasPrefix(setting, "local.") && d.Get(spec("settings", "remote.storage.enable")) == nil:
		return "takes it only beside remote.storage.enable"
	}
	return ""
}

// spellForTopicctl quotes the numbers that topicctl would round: it reads them as doubles, and keeps two decimals.
func spellForTopicctl(field *resource.Field, text string, previous *yamldoc.Node) yamldoc.Value {
	value := topicctlTopic.spell(field, text, previous)
	_, decimals, _ := strings.Cut(text, ".")
	if whole, _ := strconv.ParseInt(text, 10, 64); whole > 1<<53 || len(decimals) > 2 {
		value.Typed = false
	}
	return value
}
