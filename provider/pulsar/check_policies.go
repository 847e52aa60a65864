package pulsar

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// These are Pulsar's own rules for policies. Only Check goes by them: Apply leaves the last word to the broker.

func (c checking) checkPolicies(ctx context.Context, a *attempt) error {
	written := resource.Fields{}
	for _, p := range policiesOf(a.Kind) {
		if len(among(p, a.Set)) > 0 {
			maps.Copy(written, a.coming(p))
		}
	}
	if reason := cmp.Or(halfARetention(written), misorderedQuorums(written), misfitAutoCreation(written)); reason != "" {
		return provider.Refusal(reason)
	}
	return c.checkQuotas(ctx, a, written)
}

func halfARetention(written resource.Fields) string {
	if (written[retentionTime] == "0") != (written[retentionSize] == "0") {
		return "retentionTime and retentionSize must both be 0, or neither. Use -1 for no limit."
	}
	return ""
}

func misorderedQuorums(written resource.Fields) string {
	const prefix = resource.ConfigPrefix + "persistencePolicies."
	order := []string{"bookkeeperEnsemble", "bookkeeperWriteQuorum", "bookkeeperAckQuorum"}
	for i, name := range order[1:] {
		most, err := strconv.Atoi(written[prefix+order[i]])
		if n, _ := strconv.Atoi(written[prefix+name]); err == nil && n > most {
			return fmt.Sprintf("%s cannot be more than %s, which is %d.", name, order[i], most)
		}
	}
	return ""
}

func misfitAutoCreation(written resource.Fields) string {
	const prefix = resource.ConfigPrefix + "topicAutoCreationConfig."
	if written[prefix+"allow"] == "true" && (written[prefix+"type"] == "partitioned") != (written[prefix+"partitions"] != "") {
		return "topicAutoCreationConfig needs partitions if its type is partitioned, and must not have them otherwise."
	}
	return ""
}

// checkQuotas compares a written retention with the quotas in effect, and a written quota with the retention.
// A namespace is held only to its own quota by size; a topic to both, and to what it inherits.
func (c checking) checkQuotas(ctx context.Context, a *attempt, written resource.Fields) error {
	if len(among(retentionPolicy, written))+len(among(backlogPolicy, written)) == 0 {
		return nil
	}
	types, inEffect := []quotaType{bySize}, resource.Fields{}
	if a.Kind == topicKind {
		inherited, err := c.limitsOfNamespace(ctx, parentOf(a.Key))
		if err != nil {
			return err
		}
		types, inEffect = append(types, byAge), resource.Fields{quotaSize: c.broker.defaults[quotaSize], quotaTime: c.broker.defaults[quotaTime]}
		maps.Copy(inEffect, inherited)
	}
	maps.Copy(inEffect, a.comingLimits())
	for _, t := range types {
		spell := func(field string) string { return a.kind.Field(field).Human(inEffect.Get(field)) }
		if (written[t.retention] != "" || a.Set[t.limit].IsSet) && !t.fits(inEffect[t.limit], inEffect[t.retention]) {
			return provider.Refusal(fmt.Sprintf("%s must be below %s, and they would be %s and %s. Lower the quota, or raise the retention.",
				resource.ShortName(t.limit), resource.ShortName(t.retention), spell(t.limit), spell(t.retention)))
		}
	}
	return nil
}

// comingLimits returns the resource's own retention and quotas once the change is made.
func (a *attempt) comingLimits() resource.Fields {
	limits := resource.Fields{}
	maps.Copy(limits, a.coming(retentionPolicy))
	maps.Copy(limits, a.coming(backlogPolicy))
	return limits
}

func (c checking) limitsOfNamespace(ctx context.Context, key resource.Key) (resource.Fields, error) {
	if changing := c.changes[key]; changing != nil {
		return changing.comingLimits(), nil
	}
	n, err := c.namespace(ctx, key)
	return n.own, err
}
