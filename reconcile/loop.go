package reconcile

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"
)

const (
	firstLoopRetry   = time.Second
	longestLoopRetry = time.Minute
)

// Loop runs passes one at a time: at start, when the schedule says, and when triggered.
type Loop struct {
	Schedule Schedule
	// Pass must return soon after its context ends.
	Pass func(ctx context.Context) Report
	// Trigger, if not nil, asks for a pass now. With a buffer of one and senders
	// that do not block, all the requests made during a pass cause one more.
	Trigger <-chan struct{}
	// Log defaults to silence.
	Log *slog.Logger
}

// Run returns once ctx has ended and the pass under way, if any, has returned.
// A pass that is interrupted or panics is retried with back-off, and never
// later than the schedule would have run it.
func (l Loop) Run(ctx context.Context) {
	if l.Log == nil {
		l.Log = slog.New(slog.DiscardHandler)
	}
	var retry time.Duration
	for ctx.Err() == nil {
		started := time.Now()
		finished := l.runPass(ctx)
		wait := l.untilDue(started)
		if finished {
			retry = 0
		} else {
			retry = min(max(2*retry, firstLoopRetry), longestLoopRetry)
			wait = min(wait, retry)
			l.Log.Debug("pass will be retried", "in", wait)
		}
		l.wait(ctx, wait)
	}
}

func (l Loop) runPass(ctx context.Context) (finished bool) {
	defer func() {
		if cause := recover(); cause != nil {
			l.Log.Error("pass panicked", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		}
	}()
	return !l.Pass(ctx).Interrupted
}

// untilDue skips the times that a long pass ran over, so that a slow cluster gets a rest.
func (l Loop) untilDue(started time.Time) time.Duration {
	now := time.Now()
	due := l.Schedule.Next(started)
	if !due.After(now) {
		due = l.Schedule.Next(now)
	}
	if due.IsZero() {
		// Cron gives up after five years, and 29 February can be eight away.
		return 365 * 24 * time.Hour
	}
	return due.Sub(now)
}

func (l Loop) wait(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	for trigger := l.Trigger; ; trigger = nil {
		select {
		case <-ctx.Done():
		case <-timer.C:
		case _, open := <-trigger:
			if !open {
				continue
			}
		}
		return
	}
}
