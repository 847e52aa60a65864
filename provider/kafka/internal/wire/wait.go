package wire

import (
	"context"
	"time"

	"topicsync/provider"
)

// ProgressInterval is how often a long wait is logged.
const ProgressInterval = 5 * time.Second

// Waits holds how long each kind of delay is put up with.
type Waits struct {
	Request      time.Duration // the answer to any request
	Bootstrap    time.Duration // the first answer from any of the addresses
	Probe        time.Duration // a broker's first answer, once another has given one
	Disagreement time.Duration // brokers that answer differently
	Setting      time.Duration // an acknowledged setting that does not show
	Existence    time.Duration // an acknowledged creation, growth or deletion that does not show
	Fresh        time.Duration // a read, before it is repeated for a write that overwrites
	Move         time.Duration // a reassignment, before it is left running
}

func waitsFor(timeout time.Duration) Waits {
	return Waits{
		Request:      timeout,
		Bootstrap:    timeout,
		Probe:        min(timeout, 2*time.Second),
		Disagreement: 2 * time.Second,
		Setting:      min(timeout, 5*time.Second),
		Existence:    timeout,
		Fresh:        provider.FreshFor,
		Move:         2 * time.Second,
	}
}

// Backoff is a pause that starts short, since most writes show within milliseconds.
type Backoff struct{ last time.Duration }

// Next returns a longer pause each time.
func (b *Backoff) Next() time.Duration {
	b.last = min(max(b.last*3/2, 4*time.Millisecond), 200*time.Millisecond)
	return b.last
}

// After rests for as long as a poll took, if that is longer, to leave the broker time for the work itself.
func (b *Backoff) After(pollStarted time.Time) time.Duration {
	return max(b.Next(), min(time.Since(pollStarted), time.Second))
}

// Sleep waits for d, or returns the reason why ctx ended.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Eventually calls done at least once, and again until it is true or patience runs out.
func Eventually(ctx context.Context, patience time.Duration, done func() bool) bool {
	var pause Backoff
	for deadline := time.Now().Add(patience); !done(); {
		if time.Now().After(deadline) || Sleep(ctx, pause.Next()) != nil {
			return false
		}
	}
	return true
}
