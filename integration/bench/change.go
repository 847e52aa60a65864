package main

import (
	"context"
	"errors"
	"time"
)

// change times a sync of a commit that changes one setting of every topic.
func (b *bench) change(ctx context.Context) error {
	s, err := b.filledStage(ctx, b.small)
	if err != nil {
		return err
	}
	times, err := b.interleave(b.repeats, showCount(b.small)+" topics",
		func() (time.Duration, error) { return s.timeFloorChange(ctx) },
		func() (time.Duration, error) {
			s.value = s.newValue()
			if err := s.repo.define(ctx, b.small, s.value); err != nil {
				return 0, err
			}
			took, err := s.timeTopicsync(ctx, "sync", counts{change: b.small})
			if err != nil {
				return 0, err
			}
			return took, errors.Join(s.client.Await(ctx, s.names, s.value, time.Second), s.client.Drain(ctx))
		},
	)
	if err != nil {
		return err
	}
	b.addRatio("Change "+showCount(b.small)+" topics", times[1], times[0], 2)
	return nil
}

func (s *stage) timeFloorChange(ctx context.Context) (time.Duration, error) {
	took, err := s.timeFloor(ctx, "change", s.newValue())
	return took, errors.Join(err, s.undo(ctx))
}

// undo puts Git's value back after another program's change, which would be drift.
func (s *stage) undo(ctx context.Context) error {
	return errors.Join(s.client.Change(ctx, s.names, s.value), s.client.Drain(ctx))
}
