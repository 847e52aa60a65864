package main

import (
	"context"
	"time"
)

// idleProcess times sync and plan as whole processes, with a warm cache and nothing to do.
func (b *bench) idleProcess(ctx context.Context) error {
	for _, size := range b.sizes() {
		s, err := b.filledStage(ctx, size)
		if err != nil {
			return err
		}
		times, err := b.interleave(b.repeats, showCount(size)+" topics",
			func() (time.Duration, error) { return s.timeFloor(ctx, "check", "") },
			func() (time.Duration, error) { return s.timeTopicsync(ctx, "sync", counts{inSync: size}) },
			func() (time.Duration, error) { return s.timeTopicsync(ctx, "plan", counts{inSync: size}) },
		)
		if err != nil {
			return err
		}
		limit := 2.0
		if size == b.large {
			limit = 1.5
		}
		b.addRatio("Idle sync, "+showCount(size)+" topics", times[1], times[0], limit)
		b.addRatio("Idle plan, "+showCount(size)+" topics", times[2], times[0], limit)
	}
	return nil
}
