package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// settle reads some resources carefully, plans them, and carries the plan out.
func (p *pass) settle(ctx context.Context, keys []resource.Key) error {
	slices.SortFunc(keys, resource.Key.Compare)
	lives, err := p.read(ctx, keys)
	if err != nil {
		return err
	}
	readAt := p.cfg.Clock.Now()
	subjects := make([]*review.Subject, len(keys))
	for i, key := range keys {
		in := p.input(key, lives[i])
		subjects[i] = &review.Subject{Input: in, Step: plan.Decide(in)}
	}
	p.limitDeletes(subjects)
	p.retryRefused(ctx, subjects)
	p.applyVetoes(ctx, subjects)

	for _, s := range subjects {
		p.keep(s)
	}
	p.creditEvents(ctx)
	writes := slices.DeleteFunc(subjects, func(s *review.Subject) bool { return len(s.Step.Set) == 0 })
	if len(writes) == 0 || !p.write {
		return nil
	}
	// Nothing is written to a broker before it is written to Git.
	err = p.lease.announce(ctx, fmt.Sprintf("Announce writes to %d of the cluster's resources", len(writes)))
	if errors.Is(err, errContended) {
		return err
	}
	// If Git refuses, the pass goes on reading, and ends with that error.
	if p.write = err == nil; !p.write {
		return nil
	}
	if writes, err = p.stillAsRead(ctx, writes, readAt); err != nil {
		return err
	}
	return p.apply(ctx, writes)
}

// keep takes a step into the record, which is saved later, and into the report.
func (p *pass) keep(s *review.Subject) {
	p.logEvents(s)
	p.desk.ForgetApplied(s.Key, s.Step.Events)
	p.record.Update(s.Key, func(item *record.Item) {
		item.Entry = s.Step.Entry
		if item.Entry != nil {
			item.Found, item.Left = nil, false
		} else if s.Step.Action == plan.Release {
			item.Left = s.Live.Found || s.Live.Unreadable != ""
		}
	})
	p.outcomes[s.Key] = s
}

// retryRefused plans again the writes that the broker refused before and would now take.
func (p *pass) retryRefused(ctx context.Context, subjects []*review.Subject) {
	var held []*review.Subject
	var changes []provider.Change
	for _, s := range subjects {
		if len(s.Step.Held) > 0 {
			held = append(held, s)
			changes = append(changes, provider.Change{Key: s.Key, Set: s.Step.Held, Before: s.Live, Memo: s.Live.Memo})
		}
	}
	if len(held) == 0 || !p.write {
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
func (p *pass) stillAsRead(ctx context.Context, writes []*review.Subject, readAt time.Time) ([]*review.Subject, error) {
	if p.cfg.Clock.Now().Sub(readAt) < provider.FreshFor {
		return writes, nil
	}
	var keys []resource.Key
	for _, s := range writes {
		keys = append(keys, s.Key)
	}
	lives, err := p.read(ctx, keys)
	var unchanged []*review.Subject
	for i, now := range lives {
		if then := writes[i].Live; now.Unreadable == "" && now.Found == then.Found && now.ID == then.ID && maps.Equal(now.Fields, then.Fields) {
			unchanged = append(unchanged, writes[i])
		}
	}
	return unchanged, err
}

func (p *pass) apply(ctx context.Context, writes []*review.Subject) error {
	changes := make([]provider.Change, len(writes))
	for i, s := range writes {
		changes[i] = changeOf(s)
	}
	var results []provider.Result
	p.lease.renewDuring(ctx, func() {
		results = p.Provider.Apply(ctx, changes, func() error { return p.lease.proceed(ctx) })
	})
	for i, s := range writes {
		s.Step = plan.Settle(s.Input, s.Step, results[i])
		p.unfinished = p.unfinished || len(results[i].Failed) > 0
		p.keep(s)
		changes[i] = provider.Change{} // a large commit need not hold its writes beside their events
	}
	p.creditEvents(ctx)
	return p.lease.proceed(ctx)
}
