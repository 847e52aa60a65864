package controller

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"topicsync/reconcile"
)

// recent is the end of the history, read after a pass so that no page waits for Git.
type recent struct {
	reading sync.Mutex
	last    atomic.Pointer[recentResult]
}

type recentResult struct {
	timeline reconcile.Timeline
	err      error
}

// Recent returns the latest events as ReadRecent last found them, newest first.
func (c *Controller) Recent() (reconcile.Timeline, error) {
	if last := c.recent.last.Load(); last != nil {
		return last.timeline, last.err
	}
	return reconcile.Timeline{}, errors.New("the history has not been read yet")
}

// ReadRecent reads what the records have gained. If that is slow, it goes on in the background.
func (c *Controller) ReadRecent(ctx context.Context, cluster string) {
	r, done := &c.recent, make(chan struct{})
	if !r.reading.TryLock() {
		return
	}
	go func() {
		defer close(done)
		defer r.reading.Unlock()
		earlier, _ := c.Recent()
		timeline, err := c.reconciler.Follow(ctx, cluster, earlier)
		r.last.Store(&recentResult{timeline, err})
	}()
	select {
	case <-done:
	case <-time.After(250 * time.Millisecond):
	}
}
