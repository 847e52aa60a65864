package reconcile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"topicsync/gitsource"
	"topicsync/reconcile/internal/record"
)

const (
	leaseLength = 60 * time.Second
	// A write starts only with this much of the lease left, which outlasts its request's deadline.
	leaseMargin = 40 * time.Second
	// releaseGrace is how long the last save may take once the pass has been told to stop.
	releaseGrace = 10 * time.Second
)

// lease saves a pass's record, and with it the right to write to the cluster.
type lease struct {
	store  *record.Store
	record *record.Record
	holder string
	clock  Clock
	// commit is the definitions' commit that a save names.
	commit string

	mu sync.Mutex
	// taken is when the lease was last taken or renewed; zero if it is not held.
	taken time.Time
	// lost is why a save failed. After that, the pass writes nothing anywhere.
	lost error
	// afterSave is run by the next save that succeeds.
	afterSave []func()
}

// now is the time as the record keeps it.
func (l *lease) now() time.Time { return l.clock.Now().UTC().Truncate(time.Second) }

// heldByAnother reports whether another controller's lease is in force. One that
// has stood unrenewed for its whole length is not, whatever its holder's clock said.
func (p *pass) heldByAnother() bool {
	other, now := p.record.Lease, p.cfg.Clock.Now()
	if other == nil || other.Holder == p.cfg.Holder {
		return false
	}
	if p.leaseTip != p.record.Tip() || now.Before(p.leaseSeen) {
		p.leaseTip, p.leaseSeen = p.record.Tip(), now
	}
	return now.Before(other.Expires) && now.Sub(p.leaseSeen) < leaseLength
}

// announce saves the record, taking or renewing the lease.
func (l *lease) announce(ctx context.Context, subject string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.hold(ctx, subject)
}

func (l *lease) hold(ctx context.Context, subject string) error {
	l.record.Lease, l.taken = &record.Lease{Holder: l.holder, Expires: l.now().Add(leaseLength)}, l.clock.Now()
	return l.save(ctx, subject)
}

// proceed says whether a write may be sent now, renewing the lease if it runs short.
func (l *lease) proceed(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	const tries = 3 // a slow push can use up the lease that it brings
	for range tries {
		if l.lost != nil || ctx.Err() != nil {
			return errors.Join(l.lost, ctx.Err())
		}
		if l.taken.IsZero() || l.fresh() {
			return nil
		}
		_ = l.hold(ctx, "Renew the lease") // a failure is in l.lost
	}
	return errors.New("pushes to Git are too slow to hold the lease")
}

// fresh goes by both clocks: the wall clock can be set back, and the monotonic one stops in a suspend.
func (l *lease) fresh() bool {
	now := l.clock.Now()
	age := now.Sub(l.taken)
	return age >= 0 && age <= leaseLength-leaseMargin && l.record.Lease.Expires.Sub(now) >= leaseMargin
}

// renewDuring keeps the lease through work that may wait long for the broker.
func (l *lease) renewDuring(ctx context.Context, work func()) {
	done := make(chan struct{})
	var renewer sync.WaitGroup
	renewer.Go(func() {
		ticker := time.NewTicker((leaseLength - leaseMargin) / 2)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				_ = l.proceed(ctx) // the next write hears of a failure
			}
		}
	})
	defer renewer.Wait()
	defer close(done)
	work()
}

// release saves the pass's result, if there is one, even when ctx has ended.
func (l *lease) release(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record.Lease = nil // it is ours, or has run out
	if l.lost != nil || !l.record.Unsaved() {
		return nil
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(releaseGrace, cancel) })()
	return l.save(lasting, "Record the result")
}

func (l *lease) save(ctx context.Context, subject string) error {
	if l.lost != nil {
		return l.lost
	}
	l.record.Commit, l.record.Changed = l.commit, l.now()
	switch err := l.store.Save(ctx, l.record, subject, l.now()); {
	case errors.Is(err, gitsource.ErrMoved):
		l.lost = errContended
	case err != nil:
		l.lost = fmt.Errorf("the record cannot be saved on branch %s, and nothing is written without it: %w", l.store.Branch, err)
	default:
		for _, do := range l.afterSave {
			do()
		}
		l.afterSave = nil
	}
	return l.lost
}
