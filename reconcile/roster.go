package reconcile

import (
	"context"
	"maps"
	"slices"

	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file is the work that a pass does for every definition, however idle it
// is. It walks sorted lists side by side, because at a hundred thousand
// resources nearly every look-up in a map misses the processor's cache.

// member is a resource that is defined and in scope.
type member struct {
	*resource.Definition
	// item and listed are from the start of the pass.
	item   record.Item
	listed bool
	// quiet is its status if it needed no second look.
	quiet plan.Status
}

// roster is a set's members in order, kept for as long as the set is the same.
type roster struct {
	set     *manifest.Set
	members []member
	// excluded holds the definitions that are out of scope.
	excluded []*resource.Definition
	// The members' items are those of the record at tip, if current.
	tip     string
	current bool
}

// enrol brings the roster up to date with the set.
func (c *cluster) enrol(set *manifest.Set) {
	if c.roster.set == set {
		return
	}
	c.roster = roster{set: set, members: make([]member, 0, len(set.Definitions))}
	for _, def := range slices.SortedFunc(maps.Values(set.Definitions), func(a, b *resource.Definition) int { return a.Compare(b.Key) }) {
		if c.inScope(def.Key) {
			c.roster.members = append(c.roster.members, member{Definition: def})
		} else {
			c.roster.excluded = append(c.roster.excluded, def)
		}
	}
}

// with returns a copy of the members, each with what the record has of it.
func (r *roster) with(rec *record.Record) []member {
	if rec.Unsaved() || !r.current || r.tip != rec.Tip() {
		for i := range r.members {
			r.members[i].item = rec.Get(r.members[i].Key)
		}
		r.tip, r.current = rec.Tip(), !rec.Unsaved()
	}
	return slices.Clone(r.members)
}

// member returns nil for a resource that is not one.
func (p *pass) member(key resource.Key) *member {
	if i, found := slices.BinarySearchFunc(p.members, key, func(m member, key resource.Key) int { return m.Compare(key) }); found {
		return &p.members[i]
	}
	return nil
}

// takeStock lists the cluster, and notes what it and the record have of each member.
func (p *pass) takeStock(ctx context.Context) (err error) {
	if p.inventory, err = p.list(ctx); err != nil {
		return err
	}
	p.members = p.roster.with(p.record)
	rest, recorded := p.inventory.Keys, 0
	for i := range p.members {
		m := &p.members[i]
		for ; len(rest) > 0 && rest[0].Compare(m.Key) < 0; rest = rest[1:] {
			p.strangers = append(p.strangers, rest[0])
		}
		if m.listed = len(rest) > 0 && rest[0] == m.Key; m.listed {
			rest = rest[1:]
		}
		if m.item != (record.Item{}) {
			recorded++
		}
	}
	p.strangers, p.onlyMembersRecorded = append(p.strangers, rest...), recorded == p.record.Len()
	return p.checkIdentity(ctx)
}

func (p *pass) listed(key resource.Key) bool {
	_, found := slices.BinarySearchFunc(p.inventory.Keys, key, resource.Key.Compare)
	return found
}

// partition splits what is defined or recorded by whether Git or the record shows work to do.
func (p *pass) partition(ctx context.Context) (due []resource.Key, rest []*member) {
	rest = make([]*member, 0, len(p.members))
	for i := range p.members {
		m := &p.members[i]
		if e := m.item.Entry; e == nil || !e.AtRest() || !m.Fields.Equal(e.Declared) {
			due = append(due, m.Key)
		} else {
			rest = append(rest, m)
		}
	}
	return append(due, p.findRemovals(ctx)...), rest
}

// skim reads members and other resources quickly. It returns the members for
// which that suggests anything at all, and what was read of the others.
func (p *pass) skim(ctx context.Context, members []*member, others []resource.Key) (suspects []resource.Key, _ []resource.Live, _ error) {
	wanted := make([]provider.Want, 0, len(members)+len(others))
	for _, m := range members {
		wanted = append(wanted, provider.Want{Key: m.Key, Declared: m.Fields})
	}
	for _, key := range others {
		wanted = append(wanted, provider.Want{Key: key})
	}
	lives, err := p.ask(ctx, provider.Query{Wanted: wanted})
	if err != nil {
		return nil, nil, err
	}
	for i, m := range members {
		in := p.inputFor(m.Key, m.Definition, m.item, lives[i])
		switch step := plan.Decide(in); {
		case step.Entry != in.Entry || step.Status != plan.InSync && step.Status != plan.Unmanaged:
			suspects = append(suspects, m.Key)
		case len(step.Notes)+len(step.Warnings) > 0:
			p.outcomes[m.Key] = &review.Subject{Input: in, Step: step}
		default:
			m.quiet = step.Status
		}
	}
	return suspects, lives[len(members):], nil
}
