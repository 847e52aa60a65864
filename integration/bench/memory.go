package main

import "context"

const memoryLimit = 150 * megabyte

// memory shows the peak resident memory of each way of working on the large cluster.
func (b *bench) memory(ctx context.Context) error {
	s, err := b.filledStage(ctx, b.large)
	if err != nil {
		return err
	}
	add := func(what string, used usage) {
		b.add(figure{
			name:     "Peak memory, " + showCount(b.large) + " topics: " + what,
			measured: showBytes(used.Peak), target: "≤ " + showBytes(memoryLimit), met: used.Peak <= memoryLimit,
		})
	}
	const commits = 2
	running, err := s.withController(ctx, func(c *controller) error {
		for round := range commits {
			b.progress.say("commit %d of %d", round+1, commits)
			if err := s.repo.define(ctx, 1, s.newValue()); err != nil {
				return err
			}
			if _, err := c.nextChange(); err != nil {
				return err
			}
		}
		_, err := c.nextIdle()
		return err
	})
	if err != nil {
		return err
	}
	add("run", running)
	idle, err := s.topicsync(ctx, "sync", counts{inSync: b.large})
	if err != nil {
		return err
	}
	add("idle sync", idle)
	add("the sync that creates them", s.filled)
	return nil
}
