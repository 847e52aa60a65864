// Package lease saves a pass's record, and with it the right to write to the cluster.
package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"topicsync/gitsource"
	"topicsync/reconcile/internal/record"
)

const (
	// Length is how long a lease lasts unless it is renewed.
	Length = 60 * time.Second
	// A write starts only with this much of the lease left, which outlasts its request's deadline.
	margin = 40 * time.Second
	// releaseGrace is how long the last save may take once the pass has been told to stop.
	releaseGrace = 10 * time.Second
)

// ErrContended says that another controller wrote, or is writing, to the record.
var ErrContended = errors.New("another controller is writing to this cluster")

// Keeper takes one cluster's lease for one controller, pass after pass.
type Keeper struct {
	Holder string
	Clock  interface{ Now() time.Time }

	// seen is when another holder's lease was first seen, at the record's commit seenAt.
	seen   time.Time
	seenAt string
}

// Lease is one pass's.
type Lease struct {
	keeper *Keeper
	store  *record.Store
	record *record.Record
	// A save names commit, which is previous until the pass has taken in what happened up to latest.
	previous, commit, latest string
	writing, waiting         bool

	mu sync.Mutex
	// taken is when the lease was last taken or renewed; zero if it is not held.
	taken time.Time
	// lost is why a save failed. After that, the pass writes nothing anywhere.
	lost error
	// afterSave is run by the next save that succeeds.
	afterSave []func()
}

// Now is the time as the record keeps it.
func (l *Lease) Now() time.Time { return l.keeper.Clock.Now().UTC().Truncate(time.Second) }

// Begin starts a pass over the definitions at a commit. It takes nothing until there is something to announce.
func (k *Keeper) Begin(store *record.Store, r *record.Record, commit string, write bool) *Lease {
	waiting := write && k.heldByAnother(r)
	return &Lease{keeper: k, store: store, record: r, previous: r.Commit, commit: cmp.Or(r.Commit, commit), latest: commit, writing: write && !waiting, waiting: waiting}
}

// heldByAnother reports whether another controller's lease is in force. One that
// has stood unrenewed for its whole length is not, whatever its holder's clock said.
func (k *Keeper) heldByAnother(r *record.Record) bool {
	other, now := r.Lease, k.Clock.Now()
	if other == nil || other.Holder == k.Holder {
		return false
	}
	if k.seenAt != r.Tip() || now.Before(k.seen) {
		k.seenAt, k.seen = r.Tip(), now
	}
	return now.Before(other.Expires) && now.Sub(k.seen) < Length
}

// Writing is false if the pass only reads and reports.
func (l *Lease) Writing() bool { return l.writing }

// Waiting reports whether the pass would write but for another controller's lease.
func (l *Lease) Waiting() bool { return l.waiting }

// Lost reports whether a save has failed.
func (l *Lease) Lost() bool { return l.lost != nil }

// StopWriting has the pass go on reading after a save has failed. Release returns that failure.
func (l *Lease) StopWriting() { l.writing = false }

// Previous is the definitions' commit when the record last changed.
func (l *Lease) Previous() string { return l.previous }

// Advance has saves name the pass's own commit.
func (l *Lease) Advance() { l.commit = l.latest }

// AfterSave has the next save that succeeds run a function.
func (l *Lease) AfterSave(do func()) { l.afterSave = append(l.afterSave, do) }

// Announce saves the record, taking or renewing the lease.
func (l *Lease) Announce(ctx context.Context, subject string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.hold(ctx, subject)
}

func (l *Lease) hold(ctx context.Context, subject string) error {
	l.record.Lease, l.taken = &record.Lease{Holder: l.keeper.Holder, Expires: l.Now().Add(Length)}, l.keeper.Clock.Now()
	return l.save(ctx, subject)
}

// Proceed says whether a write may be sent now, renewing the lease if it runs short.
func (l *Lease) Proceed(ctx context.Context) error {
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
func (l *Lease) fresh() bool {
	now := l.keeper.Clock.Now()
	age := now.Sub(l.taken)
	return age >= 0 && age <= Length-margin && l.record.Lease.Expires.Sub(now) >= margin
}

// RenewDuring keeps the lease through work that may wait long for the broker. It also
// looks at the remote now and then, so that a pause need not wait for the next renewal.
func (l *Lease) RenewDuring(ctx context.Context, fetch func(context.Context) (gitsource.Refs, error), work func()) {
	const lookEvery = 2 * time.Second
	looking, stopLooking := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		ticker := time.NewTicker(lookEvery)
		defer ticker.Stop()
		for {
			select {
			case <-looking.Done():
				return
			case <-ticker.C:
				if l.Proceed(ctx) == nil { // the next write hears of a failure
					l.lookForOthers(looking, fetch)
				}
			}
		}
	})
	defer renewer.Wait()
	defer stopLooking()
	work()
}

func (l *Lease) lookForOthers(ctx context.Context, fetch func(context.Context) (gitsource.Refs, error)) {
	ctx, cancel := context.WithTimeout(ctx, (Length-margin)/2) // in time for the next renewal
	defer cancel()
	l.mu.Lock()
	ours := l.record.Tip()
	l.mu.Unlock()
	refs, err := fetch(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && l.lost == nil && l.record.Tip() == ours && refs.Tips[l.store.Branch] != ours {
		l.lost = ErrContended
	}
}

// Release saves the pass's result, if there is one, even when ctx has ended.
func (l *Lease) Release(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.writing {
		return l.lost
	}
	l.record.Lease = nil // it is ours, or has run out
	if l.lost != nil || !l.record.Unsaved() {
		return nil
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(releaseGrace, cancel) })()
	return l.save(lasting, "Record the result")
}

func (l *Lease) save(ctx context.Context, subject string) error {
	if l.lost != nil {
		return l.lost
	}
	l.record.Commit, l.record.Changed = l.commit, l.Now()
	switch err := l.store.Save(ctx, l.record, subject, l.Now()); {
	case errors.Is(err, gitsource.ErrMoved):
		l.lost = ErrContended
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
