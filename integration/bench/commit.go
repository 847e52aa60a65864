package main

import (
	"context"
	"time"
)

// commit times how soon a change to one topic of many shows on the broker, from
// the start of the pass, whose first step is the fetch.
func (b *bench) commit(ctx context.Context) error {
	s, err := b.filledStage(ctx, b.large)
	if err != nil {
		return err
	}
	var arrivals, floors []time.Duration
	_, err = s.withController(ctx, func(c *controller) error {
		for round := range b.repeats {
			b.progress.say("round %d of %d", round+1, b.repeats)
			read, arrival, err := s.commitRound(ctx, c)
			if err != nil {
				return err
			}
			arrivals, floors = append(arrivals, arrival), append(floors, read)
		}
		return nil
	})
	if err != nil {
		return err
	}
	b.addRatio("One commit among "+showCount(b.large)+" topics, fetch to broker", arrivals, floors, 0.5)
	return nil
}

// commitRound starts between two passes: it commits, times the floor, and watches the broker.
func (s *stage) commitRound(ctx context.Context, c *controller) (read, arrival time.Duration, err error) {
	value := s.newValue()
	if err := s.repo.define(ctx, 1, value); err != nil {
		return 0, 0, err
	}
	if read, err = s.timeWarmFloor(ctx); err != nil {
		return 0, 0, err
	}
	if err := s.client.Await(ctx, s.names[:1], value, 2*time.Millisecond); err != nil {
		return 0, 0, err
	}
	shown := time.Now()
	pass, err := c.nextChange()
	return read, shown.Sub(pass.started()), err
}
