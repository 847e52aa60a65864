package pulsar

import (
	"cmp"
	"slices"

	"topicsync/provider"
	"topicsync/provider/internal/tally"
	"topicsync/provider/pulsar/internal/contents"
	"topicsync/reconcile/resource"
)

// cutOf says what a change lets Pulsar discard, on a topic that has some overriding values. It takes a value that is not known for the worst.
func cutOf(stake provider.Stake, overriding resource.Fields) contents.Cut {
	cut := contents.Harmless
	cut.All = stake.Deletes()
	for _, field := range stake.Discarding {
		switch {
		case field == messageTTL:
			if ttl := tally.After(stake.Change, field); ttl.Text != "0" && !overriding.Get(field).IsSet {
				cut.Unread.Age = min(cut.Unread.Age, limitOf(ttl, 1000))
			}
		case field == subscriptionExpiry:
			cut.Abandoned = true
		case retentionPolicy.has(field):
			if after := retentionPolicy.after(stake.Change); len(among(retentionPolicy, overriding)) == 0 {
				cut.Read = contents.Limit{Age: limitOf(after.Get(retentionTime), 60_000), Size: limitOf(after.Get(retentionSize), 1<<20)}
			}
		case backlogPolicy.has(field):
			cut.Unread.Age = min(cut.Unread.Age, byAge.evictsAt(stake.Change, overriding, 1000))
			cut.Unread.Size = bySize.evictsAt(stake.Change, overriding, 1)
		case idlePolicy.has(field):
			if after := idlePolicy.after(stake.Change); after[deletesIdle] != "false" && len(among(idlePolicy, overriding)) == 0 {
				cut.Unsubscribed, cut.CaughtUp = true, after[idleMode] != "delete_when_no_subscriptions"
			}
		default:
			cut.All = true
		}
	}
	return cut
}

// limitOf returns a limit in milliseconds or bytes.
func limitOf(v resource.Value, unit int64) int64 {
	if n := tally.Number(v); n >= 0 {
		return n * unit
	}
	return contents.Unlimited
}

func (p *policy) has(field string) bool {
	return slices.ContainsFunc(p.members, func(m member) bool { return m.field == field })
}

// after returns the policy's values once a change is made: its own with their fillers, or else the inherited ones.
func (p *policy) after(c provider.Change) resource.Fields {
	if named := p.named(c.Before, c.Declared, c.Set); len(named) > 0 {
		return p.filled(named, c.Before.Inherited)
	}
	return c.Before.Inherited
}

// evictsAt returns the limit beyond which the quota will drop unread messages.
func (t quotaType) evictsAt(c provider.Change, overriding resource.Fields, unit int64) int64 {
	named := backlogPolicy.named(c.Before, c.Declared, c.Set)
	// A policy that nobody names stays as it is, or goes back to the inherited one.
	policies := []string{c.Before.InEffect(t.policy).Text, c.Before.Inherited[t.policy]}
	if policy := cmp.Or(named[t.policy], named[quotaPolicy]); policy != "" {
		policies = []string{policy}
	}
	limit := cmp.Or(named.Get(t.limit), c.Before.Inherited.Get(t.limit))
	if overriding.Get(t.limit).IsSet || !slices.Contains(policies, resource.Evicts) && !slices.Contains(policies, "") {
		return contents.Unlimited
	}
	return limitOf(limit, unit)
}
