package pulsar

import (
	"context"
	"maps"
	"slices"
	"time"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/internal/tally"
	"topicsync/provider/pulsar/internal/contents"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

var _ provider.Assessor = (*Provider)(nil)

// assessing is one call that looks inside topics.
type assessing struct {
	reading
	now          time.Time
	ignoreGroups []string
	// changed holds what the same call would write to each topic.
	changed map[resource.Key]resource.Values
	giveUp  context.CancelCauseFunc
}

func (p *Provider) beginAssessing(ctx context.Context, ignoreGroups []string) (context.Context, *assessing) {
	ctx, giveUp := context.WithCancelCause(ctx)
	return ctx, &assessing{
		reading: reading{Provider: p}, now: time.Now().UTC().Truncate(time.Millisecond),
		ignoreGroups: ignoreGroups, changed: map[resource.Key]resource.Values{}, giveUp: giveUp,
	}
}

// Assess implements provider.Assessor. Only an empty namespace or tenant is ever deleted, so that has no impact.
func (p *Provider) Assess(ctx context.Context, stakes []provider.Stake, ignoreGroups []string) []*impact.Impact {
	ctx, a := p.beginAssessing(ctx, ignoreGroups)
	defer a.giveUp(nil)
	for _, stake := range stakes {
		a.changed[stake.Key] = stake.Set
	}
	return few.Map(stakes, func(stake provider.Stake) (found *impact.Impact) {
		switch {
		case stake.Creates():
		case stake.Kind == topicKind:
			found = a.ofTopic(ctx, stake)
		case stake.Kind == namespaceKind && !stake.Deletes() && len(stake.Discarding) > 0:
			found = a.ofNamespace(ctx, stake)
		}
		if found != nil {
			found.AsOf = a.now
		}
		return found
	})
}

func (a *assessing) ofTopic(ctx context.Context, stake provider.Stake) *impact.Impact {
	found, moved := &impact.Impact{}, tally.KeysMoved(stake.Change)
	if stake.Deletes() || len(stake.Discarding) > 0 {
		found = a.loss(ctx, stake.Key, stake.Before.Fields, cutOf(stake, nil))
	} else if moved == 0 {
		return nil
	}
	found.KeysMoved, found.Compacted = moved, moved > 0 && tally.Number(tally.After(stake.Change, compaction)) > 0
	return found
}

func (a *assessing) ofNamespace(ctx context.Context, stake provider.Stake) *impact.Impact {
	if slices.Contains(stake.Discarding, replication) {
		return tally.Unknown("a cluster that is left out deletes its copies of the topics, which cannot be seen from this one")
	}
	cut := cutOf(stake, nil)
	if cut == contents.Harmless {
		return impact.Nothing()
	}
	topics, err := a.children(ctx, stake.Key)
	if err != nil {
		return &impact.Impact{Unknown: err.Error(), Uncertain: cut.ReachesUnread()}
	}
	keys, byTopic := resource.SortedKeys(topics), map[string]*impact.Impact{}
	for i, found := range few.Map(keys, func(key resource.Key) *impact.Impact {
		own, err := a.overrides(ctx, key, topics[key], stake.Discarding)
		if err != nil {
			return &impact.Impact{Unknown: err.Error(), Uncertain: cut.ReachesUnread()}
		}
		// A topic whose own value is being reset inherits too.
		maps.DeleteFunc(own, func(field, _ string) bool {
			value, changes := a.changed[key][field]
			return changes && !value.IsSet
		})
		return a.loss(ctx, key, own, cutOf(stake, own))
	}) {
		byTopic[keys[i].Name] = found
	}
	return impact.Sum(byTopic)
}

// overrides returns a topic's partitions, and its own values for the policies of some fields.
func (a *assessing) overrides(ctx context.Context, key resource.Key, partitioned bool, fields []string) (own resource.Fields, err error) {
	own = resource.Fields{}
	if partitioned {
		err = a.fetchPartitions(ctx, key, own)
	}
	for _, policy := range topicPolicies {
		if err == nil && slices.ContainsFunc(fields, policy.has) {
			err = a.fetchPolicy(ctx, key, policy, own)
		}
	}
	if err != nil {
		a.watch(err)
	}
	return own, err
}

func (a *assessing) loss(ctx context.Context, key resource.Key, fields resource.Fields, cut contents.Cut) *impact.Impact {
	if cut == contents.Harmless {
		return impact.Nothing()
	}
	t, err := a.topic(ctx, key, fields)
	if err != nil {
		return &impact.Impact{Unknown: err.Error(), Uncertain: cut.ReachesUnread()}
	}
	return t.Loss(ctx, cut, a.now)
}

func (a *assessing) topic(ctx context.Context, key resource.Key, fields resource.Fields) (contents.Topic, error) {
	parent, err := a.namespace(ctx, parentOf(key))
	return contents.Topic{
		API: a.api, Path: pathOf(key), Partitions: int(tally.Number(fields.Get(resource.Partitions))),
		NeverDeleted:        a.broker.defaults[deletesIdle] == "false",
		SubscriptionsExpire: tally.Number(parent.inEffect.Get(subscriptionExpiry)) > 0,
		Ignores:             func(name string) bool { return resource.MatchAny(a.ignoreGroups, name) },
		Watch:               a.watch,
	}, err
}

func (a *assessing) watch(err error) { a.timeouts.watch(err, a.giveUp) }

// Survey implements provider.Assessor.
func (p *Provider) Survey(ctx context.Context, keys []resource.Key, ignoreGroups []string) []*impact.Use {
	ctx, a := p.beginAssessing(ctx, ignoreGroups)
	defer a.giveUp(nil)
	return few.Map(keys, func(key resource.Key) *impact.Use {
		if key.Kind != topicKind {
			return nil
		}
		partitioned, listed := a.listed[key]
		fields, err := a.overrides(ctx, key, partitioned || !listed, nil)
		var t contents.Topic
		if err == nil {
			t, err = a.topic(ctx, key, fields)
		}
		if err != nil {
			return &impact.Use{Unknown: err.Error()}
		}
		return t.Use(ctx)
	})
}
