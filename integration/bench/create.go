package main

import (
	"context"
	"errors"
	"time"
)

// create times a first sync, with no cache or record, against an empty cluster.
func (b *bench) create(ctx context.Context) error {
	s, stop, err := b.emptyStage(ctx, b.small)
	if err != nil {
		return err
	}
	defer stop()
	b.progress.say("warming Kafka up")
	some := s.names[:(len(s.names)+4)/5]
	if err := errors.Join(s.client.Create(ctx, some), s.empty(ctx, some)); err != nil {
		return err
	}
	thenEmpty := func(took time.Duration, err error) (time.Duration, error) {
		if err != nil {
			return 0, err
		}
		return took, s.empty(ctx, s.names)
	}
	times, err := b.interleave(b.slowRepeats(), showCount(b.small)+" topics",
		func() (time.Duration, error) { return thenEmpty(s.timeFloor(ctx, "create", "")) },
		func() (time.Duration, error) {
			if err := s.newProject(ctx); err != nil {
				return 0, err
			}
			return thenEmpty(s.timeTopicsync(ctx, "sync", counts{add: b.small}))
		},
	)
	if err != nil {
		return err
	}
	b.addRatio("Create "+showCount(b.small)+" topics", times[1], times[0], 1.2)
	return nil
}

// empty deletes topics, which must all exist, and waits for the broker to rest.
func (s *stage) empty(ctx context.Context, names []string) error {
	if err := errors.Join(s.client.Delete(ctx, names), s.client.Drain(ctx)); err != nil {
		return err
	}
	time.Sleep(2 * time.Second) // their files go a second later
	return nil
}
