package reconcile

import (
	"context"
	"maps"
	"slices"

	"topicsync/provider"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file asks the broker what steps put at stake, and holds those that would cost a reader its messages.

// OnUnread says what to do about a change that would discard unread messages.
type OnUnread string

// The policies. The zero value warns.
const (
	WarnOnUnread  OnUnread = "warn"
	BlockOnUnread OnUnread = "block"
)

// assessed is the impact of some writes that wait, as it was when they began to.
type assessed struct {
	set    resource.Values
	impact *impact.Impact
}

// assess gives each step its impact. A pass that writes asks only about the writes that it may send, so an idle
// one asks nothing. If it is to be shown, it also asks once about each that has begun to wait.
func (p *pass) assess(ctx context.Context, all []*review.Planned, holds []hold.Hold) {
	var asked []*review.Planned
	var stakes []provider.Stake
	for _, s := range all {
		_, held := hold.Longest(holds, s.Key)
		waits, known := p.sync && (held || len(s.Step.Set) == 0), p.assessed[s.Key]
		if delete(p.assessed, s.Key); waits && p.seen == nil {
			continue
		}
		if stake := stakeOf(s); waits && known.set != nil && maps.Equal(known.set, stake.Set) {
			s.Impact, p.assessed[s.Key] = known.impact, known
		} else if len(stake.Set) > 0 {
			asked, stakes = append(asked, s), append(stakes, stake)
		}
	}
	for i, found := range p.impactOf(ctx, stakes) {
		if asked[i].Impact = found; p.seen != nil && (len(asked[i].Step.Set) == 0 || len(holds) > 0) {
			p.assessed[asked[i].Key] = assessed{stakes[i].Set, found}
		}
	}
}

func (c *Cluster) impactOf(ctx context.Context, stakes []provider.Stake) []*impact.Impact {
	if assessor, ok := c.Provider.(provider.Assessor); ok && len(stakes) > 0 {
		return assessor.Assess(ctx, stakes, c.IgnoreGroups)
	}
	return make([]*impact.Impact, len(stakes))
}

// stakeOf returns a step's writes or, with none, what is held back or, failing that, what a restore would write.
func stakeOf(s *review.Planned) provider.Stake {
	stake := provider.Stake{Change: provider.Change{Key: s.Key, Before: s.Live}}
	if !s.Live.Found || s.Live.Unreadable != "" {
		return stake
	} else if s.Removal.Delete && s.Removal.Hold != "" && !resource.KindNamed(s.Kind).Notional {
		return s.Stake(resource.Values{resource.Exists: resource.Absent}, []string{resource.Exists})
	}
	for _, outcome := range []plan.Outcome{plan.Write, plan.Block, plan.Drift} {
		set, discarding := resource.Values{}, []string(nil)
		for _, diff := range s.Step.Diffs {
			if diff.Outcome != outcome || outcome == plan.Drift && !diff.Discards {
				continue
			}
			if set[diff.Field] = diff.Git; diff.Discards {
				discarding = append(discarding, diff.Field)
			}
		}
		if len(set) > 0 {
			return s.Stake(set, discarding)
		}
	}
	return stake
}

// guardsReaders reports whether a step's writes have to wait for the readers.
func (p *pass) guardsReaders(s *review.Planned) bool {
	return p.OnUnread == BlockOnUnread && !p.restores(s.Key) &&
		slices.ContainsFunc(s.Step.Diffs, func(d plan.Diff) bool { return d.Outcome == plan.Write && d.Discards })
}

// unreadVeto gives no figure, so that what it says stays the same while the topic is busy.
func (p *pass) unreadVeto(s *review.Planned) string {
	if !p.guardsReaders(s) {
		return ""
	}
	verdict := impact.NotKnown
	if _, assesses := p.Provider.(provider.Assessor); s.Impact != nil {
		verdict = s.Impact.Verdict()
	} else if assesses {
		return "" // it holds no messages
	}
	wayOn := " To go ahead now, run: topicsync sync --restore " + inert.Word(s.Name)
	switch verdict {
	case impact.Unread:
		s.AwaitsReaders = true
		return "It would discard messages that are unread by " + inert.Some(s.Impact.Behind()) + ", so onUnread: block holds it until they are read." + wayOn
	case impact.NotKnown:
		s.AwaitsReaders = true
		return "It may discard unread messages, and its impact cannot be read, so onUnread: block holds it. topicsync doctor names any right that is missing." + wayOn
	}
	return ""
}

// stillAllRead drops the writes whose readers fell behind while they were being announced.
func (p *pass) stillAllRead(ctx context.Context, writes []*review.Planned) []*review.Planned {
	guarded := slices.DeleteFunc(slices.Clone(writes), func(s *review.Planned) bool { return !p.guardsReaders(s) })
	p.assess(ctx, guarded, nil)
	var stopped []*review.Planned
	for _, s := range guarded {
		if veto(s, p.unreadVeto(s)); len(s.Step.Set) == 0 {
			s.Step.Events, stopped = nil, append(stopped, s) // they are in the record already
		}
	}
	p.keep(ctx, stopped)
	return slices.DeleteFunc(writes, func(s *review.Planned) bool { return len(s.Step.Set) == 0 })
}
