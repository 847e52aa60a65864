package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/internal/audit"
	"topicsync/reconcile/internal/lease"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// settle reads some resources carefully, plans them, and carries the plan out.
func (p *pass) settle(ctx context.Context, w work, keys []resource.Key) (planned, error) {
	slices.SortFunc(keys, resource.Key.Compare)
	lives, err := p.read(ctx, keys, w.removals)
	if err != nil {
		return planned{}, err
	}
	readAt, all := p.cfg.Clock.Now(), make([]*review.Planned, len(keys))
	for i, key := range keys {
		in := p.input(w, key, p.definition(key), p.record.Get(key), lives[i])
		in.Now = p.lease.Now() // what is seen now may have been changed since the pass began
		all[i] = &review.Planned{Input: in, Step: plan.Decide(in)}
	}
	p.limitDeletes(all)
	p.retryRefused(ctx, all)
	holds := p.holds()
	p.assess(ctx, all, holds)
	p.applyVetoes(ctx, all, holds)
	p.keepToBudgets(w.stock, all)
	p.applyHolds(ctx, all, holds)
	order := p.orderOf(w.stock, all)
	order.holdDependents(all)
	p.keep(ctx, all)

	byKey := make(planned, len(all))
	for _, s := range all {
		byKey[s.Key], s.Consequences = s, append(s.Consequences, sayGrants(s)...)
	}
	return byKey, p.write(ctx, order, slices.DeleteFunc(all, func(s *review.Planned) bool { return !s.Writes() }), readAt)
}

func (p *pass) write(ctx context.Context, order order, writes []*review.Planned, readAt time.Time) error {
	if len(writes) == 0 || !p.lease.Writing() {
		return nil
	}
	// Nothing is written to a broker before it is written to Git.
	err := p.lease.Announce(ctx, fmt.Sprintf("Announce writes to %d of the cluster's resources", len(writes)))
	if errors.Is(err, lease.ErrContended) {
		return err
	} else if err != nil {
		p.lease.StopWriting()
		return nil //nolint:nilerr // the pass goes on reading, and ends with that error
	}
	if writes, err = p.stillAsRead(ctx, writes, readAt); err != nil {
		return err
	}
	return order.applyInRounds(ctx, p.stillAllRead(ctx, writes))
}

// keep takes steps into the record, which is saved later, with their events.
func (p *pass) keep(ctx context.Context, all []*review.Planned) {
	for _, s := range all {
		p.logEvents(s)
		p.reviews.ForgetTaken(s)
		if p.lease.Writing() {
			p.reviews.NoteDrift(s)
		}
		p.record.Update(s.Key, func(item *record.Item) {
			if item.Entry = s.Step.Entry; item.Entry != nil {
				item.Found, item.Left = nil, false
			} else if s.Step.Action == plan.Release {
				item.Left = s.Live.Found || s.Live.Unreadable != ""
			}
		})
	}
	if err := (audit.Credits{History: p.history, Path: p.Path, Set: p.setAt}).Give(ctx, p.record.Logged()); err != nil {
		p.log.Debug("the history will look for these events' commits", "error", err)
	}
}

func (p *pass) logEvents(s *review.Planned) {
	for i := 0; i < len(s.Step.Events) && p.lease.Writing(); i++ {
		event := audit.Event(p.record, s, s.Step.Events[i], p.lease.Previous(), p.commit)
		if !p.inScope(s.Key) {
			event.By = "the cluster's include or exclude"
		}
		if p.record.Log(event); event.Cause != "" {
			audit.Log(p.log, event)
		} else {
			// Until the record is saved, what looks like drift may be another controller's write.
			p.lease.AfterSave(func() { audit.Log(p.log, event) })
		}
	}
}

// retryRefused plans again the writes that the broker refused before and would now take.
func (p *pass) retryRefused(ctx context.Context, all []*review.Planned) {
	var held []*review.Planned
	var changes []provider.Change
	for _, s := range all {
		if len(s.Step.Held) > 0 {
			held = append(held, s)
			change := changeOf(s)
			change.Set, change.Memo = s.Step.Held, s.Live.Memo
			changes = append(changes, change)
		}
	}
	if len(held) == 0 || !p.lease.Writing() || p.Observe {
		return
	}
	for i, err := range p.Provider.Check(ctx, changes) {
		if s := held[i]; err == nil {
			s.Retry = true
			s.Step = plan.Decide(s.Input)
		}
	}
}

// stillAsRead drops the writes whose resources changed while a slow push was
// announcing them. They stay in the intent, and the next pass sees the conflict.
func (p *pass) stillAsRead(ctx context.Context, writes []*review.Planned, readAt time.Time) ([]*review.Planned, error) {
	if p.cfg.Clock.Now().Sub(readAt) < provider.FreshFor {
		return writes, nil
	}
	var keys []resource.Key
	for _, s := range writes {
		keys = append(keys, s.Key)
	}
	lives, err := p.read(ctx, keys, nil)
	var unchanged []*review.Planned
	for i, now := range lives {
		if then := writes[i].Live; now.Unreadable == "" && now.Found == then.Found && now.ID == then.ID && maps.Equal(now.Fields, then.Fields) {
			unchanged = append(unchanged, writes[i])
		}
	}
	return unchanged, err
}

func (p *pass) apply(ctx context.Context, writes []*review.Planned) error {
	changes := make([]provider.Change, len(writes))
	for i, s := range writes {
		changes[i] = changeOf(s)
	}
	var results []provider.Result
	proceed := p.proceed(ctx)
	p.lease.RenewDuring(ctx, p.cfg.Git.Fetch, func() { results = p.Provider.Apply(ctx, changes, proceed) })
	for i, s := range writes {
		s.Step = plan.Settle(s.Input, s.Step, results[i])
		s.Unfinished, s.Written = len(results[i].Failed) > 0, s.Step.Status == plan.InSync
		p.keepWritten(changes[i], results[i])
		changes[i], results[i] = provider.Change{}, provider.Result{} // a large commit need not hold its writes beside their events
	}
	p.keep(ctx, writes)
	return proceed()
}

func changeOf(s *review.Planned) provider.Change {
	change := provider.Change{Key: s.Key, Set: s.Step.Set, Before: s.Live}
	if s.Step.Entry != nil { // a creation that is held has none
		change.Memo = s.Step.Entry.Memo
	}
	if s.Definition != nil {
		change.Declared, change.Texts = s.Definition.Fields, s.Definition.Texts
	}
	return change
}
