package pulsar

import (
	"cmp"
	"maps"

	"topicsync/reconcile/resource"
)

// Pulsar holds most policies whole, so naming one member means sending the
// others. This file says what they are given, and recognises that again.

// filler returns what a member is given beside those values, or "" to leave it out.
func (p *policy) filler(m member, beside, inherited resource.Fields) string {
	switch {
	case m.field == retentionTime && beside[retentionSize] == "0", m.field == retentionSize && beside[retentionTime] == "0":
		return "0" // Pulsar takes 0 only for both
	case m.field == idleMode, m.field == idleSeconds:
		return cmp.Or(inherited[m.field], m.filler) // so that no topic goes sooner than it would have
	}
	return m.filler
}

// named returns the values that someone chose for a policy, once set is applied to them.
func (p *policy) named(live resource.Live, declared resource.Fields, set resource.Values) resource.Fields {
	values := resource.Fields{}
	for _, m := range p.members {
		if v, changes := set[m.field]; changes {
			values.Put(m.field, v)
		} else if !live.Implied[m.field] || declared.Get(m.field).IsSet {
			values.Put(m.field, live.Fields.Get(m.field))
		}
	}
	return values
}

// filled returns the named values with a filler for each other member.
func (p *policy) filled(named, inherited resource.Fields) resource.Fields {
	values := maps.Clone(named)
	for _, m := range p.members {
		if filler := p.filler(m, named, inherited); filler != "" && !named.Get(m.field).IsSet {
			values[m.field] = filler
		}
	}
	return values
}

// implied returns the own values that are no more than fillers.
func implied(policies []*policy, own, inherited, declared resource.Fields) map[string]bool {
	var found map[string]bool
	for _, p := range policies {
		for _, m := range p.members {
			if text, set := own[m.field]; set && (text == p.filler(m, own, inherited) || isHarmless(m.field, own, inherited, declared)) {
				if found == nil {
					found = map[string]bool{}
				}
				found[m.field] = true
			}
		}
	}
	return found
}

// isHarmless covers the members whose filler is whatever was in effect at the
// time. That may have changed since, so they count only where data is at stake.
func isHarmless(field string, own, inherited, declared resource.Fields) bool {
	unchanged := func(from string) bool { return own[field] != resource.Evicts || inherited[from] == resource.Evicts }
	switch field {
	case idleMode, idleSeconds:
		return own[deletesIdle] != "true"
	case quotaPolicy:
		if !own.Get(quotaSize).IsSet {
			return unchanged(quotaTimePolicy)
		}
		return unchanged(quotaPolicy)
	case quotaTimePolicy:
		return own[field] == own[quotaPolicy] || !declared.Get(quotaPolicy).IsSet && unchanged(quotaTimePolicy)
	}
	return false
}

// withoutOwn returns the value that each field would have without one of its
// own: what it inherits or, while the rest of its policy stays, its filler.
func withoutOwn(policies []*policy, live resource.Live, inherited, declared resource.Fields) resource.Fields {
	values := resource.Fields{}
	maps.Copy(values, inherited)
	if policy, ok := declared[quotaPolicy]; ok {
		values[quotaTimePolicy] = policy
	}
	for _, p := range policies {
		for _, m := range p.members {
			stays := p != backlogPolicy && live.Fields.Get(m.field).IsSet && len(among(p, declared)) > 0
			if filler := p.filler(m, declared, inherited); stays && filler != "" {
				values[m.field] = filler
			}
		}
	}
	return values
}
