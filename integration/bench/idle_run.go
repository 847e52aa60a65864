package main

import (
	"context"
	"time"
)

// idleRun times passes of run that find nothing to do, Git fetch included.
func (b *bench) idleRun(ctx context.Context) error {
	for _, size := range b.sizes() {
		s, err := b.filledStage(ctx, size)
		if err != nil {
			return err
		}
		var passes, floors []time.Duration
		_, err = s.withController(ctx, func(c *controller) error {
			for round := range b.repeats {
				b.progress.say("%s topics, round %d of %d", showCount(size), round+1, b.repeats)
				pass, err := c.nextIdle()
				if err != nil {
					return err
				}
				read, err := s.timeWarmFloor(ctx)
				if err != nil {
					return err
				}
				passes, floors = append(passes, pass.Took), append(floors, read)
			}
			return nil
		})
		if err != nil {
			return err
		}
		b.addRatio("Idle pass of run, "+showCount(size)+" topics", passes, floors, 1)
	}
	return nil
}
