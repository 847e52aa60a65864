package reconcile

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"topicsync/reconcile/hold"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
)

// This file makes writes wait. A held write is never announced, so once its hold ends it is planned afresh.

// errHoldBegan stops writes that are under way. The pass is then made again, and finds them held.
var errHoldBegan = errors.New("a freeze has begun")

// holds returns those in force. The pauses cannot change under a pass unseen: its next save would fail.
func (p *pass) holds() (all []hold.Hold) {
	now := p.cfg.Clock.Now()
	if p.Observe {
		all = append(all, hold.Hold{Cause: hold.Observing})
	}
	if h, frozen := hold.Freeze(p.Freeze, now); frozen && !p.opts.Now {
		all = append(all, h)
	}
	return append(all, slices.DeleteFunc(slices.Clone(p.record.Pauses), func(h hold.Hold) bool { return h.Over(now) })...)
}

// proceed says whether a write may be sent now.
func (p *pass) proceed(ctx context.Context) func() error {
	var checked time.Time // windows start on the minute, so once in each is enough
	var mu sync.Mutex
	return func() error {
		err := p.lease.Proceed(ctx)
		mu.Lock()
		defer mu.Unlock()
		if now := p.cfg.Clock.Now(); err == nil && !p.opts.Now && !now.Truncate(time.Minute).Equal(checked) {
			if _, frozen := hold.Freeze(p.Freeze, now); frozen {
				return errHoldBegan
			}
			checked = now.Truncate(time.Minute)
		}
		return err
	}
}

// applyHolds marks the writes that have to wait, and takes them back out of what the record is to announce.
func (p *pass) applyHolds(ctx context.Context, all []*review.Planned, holds []hold.Hold) {
	var promoted []*review.Planned
	for _, s := range all {
		if len(s.Step.Set) == 0 {
			continue
		} else if h, held := hold.Longest(holds, s.Key); held {
			withhold(s, h.String())
		} else if p.first != nil && !p.opts.Now && !alreadyAnnounced(s) && !onlyRestores(s) {
			promoted = append(promoted, s)
		}
	}
	for i, reason := range p.awaitFirst(ctx, promoted) {
		withhold(promoted[i], reason)
	}
}

func onlyRestores(s *review.Planned) bool {
	return !slices.ContainsFunc(s.Step.Set.Names(), func(name string) bool { return !s.Step.Entry.Intent[name].Cause.Restores() })
}

func withhold(s *review.Planned, reason string) {
	if s.Held = reason; reason == "" {
		return
	}
	// A hand change that cannot be undone yet is drift like any other, and so gets its review.
	if onlyRestores(s) && len(s.Step.Entry.Drift) > 0 && s.Step.Status == plan.Pending {
		s.Step.Status, s.Step.Action, s.Step.Diffs = plan.Drifted, plan.None, slices.DeleteFunc(s.Step.Diffs, func(d plan.Diff) bool {
			_, drifted := s.Step.Entry.Drift[d.Field]
			return !drifted
		})
		for i := range s.Step.Diffs {
			s.Step.Diffs[i].Outcome = plan.Drift
		}
	}
	unannounced := s.Input
	unannounced.Veto = reason
	s.Step.Entry = plan.Decide(unannounced).Entry
}

// endPauses takes those that have run out off the record.
func (p *pass) endPauses() {
	if p.lease.Writing() {
		p.record.Resume(p.Name, "its time running out", func(h hold.Hold) bool { return h.Over(p.reviews.Now) })
	}
}
