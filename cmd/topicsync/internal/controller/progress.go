package controller

import (
	"context"
	"sync/atomic"
	"time"

	"topicsync/cmd/topicsync/internal/config"
)

// silentTimeouts is how many timeouts a pass may go without a sign of progress.
// The slowest single step is a transfer from Git, which may take 30.
const silentTimeouts = 40

// progress is the reconciler's clock. A pass asks the time at each stage, before each
// write and whenever it renews its lease, so being asked is a sign of progress.
type progress struct {
	longestSilence time.Duration
	// last is nil between passes, and while one waits for another process's.
	last atomic.Pointer[time.Time]
}

func newProgress(cfg *config.Config) *progress {
	longest := cfg.Repo.Timeout
	for _, cluster := range cfg.Clusters {
		longest = max(longest, cluster.Kafka.Timeout, cluster.Pulsar.Timeout)
	}
	return &progress{longestSilence: silentTimeouts * longest}
}

func (p *progress) begin() (end func()) {
	p.last.Store(new(time.Now()))
	return func() { p.last.Store(nil) }
}

func (p *progress) Now() time.Time {
	now := time.Now()
	if last := p.last.Load(); last != nil {
		p.last.CompareAndSwap(last, &now)
	}
	return now
}

func (p *progress) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Stuck reports whether a pass has shown no progress for longer than any step may take.
func (c *Controller) Stuck() bool {
	last := c.progress.last.Load()
	return last != nil && time.Since(*last) > c.progress.longestSilence
}
