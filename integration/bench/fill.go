package main

import "context"

// fill shows the one sync that created the large cluster's topics. Had it left
// any undone, the cluster would not have been made.
func (b *bench) fill(ctx context.Context) error {
	s, err := b.filledStage(ctx, b.large)
	f := figure{name: "Create " + showCount(b.large) + " topics in one commit", measured: "failed", target: "one sync", met: err == nil}
	if err == nil {
		f.measured = showTime(s.filled.Time)
	}
	b.add(f)
	return err
}
