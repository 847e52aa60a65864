package controller

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"topicsync/reconcile"
)

const recentEvents = 50

// recent is the end of the history, read after a pass so that no page waits for Git.
type recent struct {
	reading sync.Mutex
	// tips holds our branches at the last good reading.
	tips map[string]string
	last atomic.Pointer[recentResult]
}

type recentResult struct {
	events []reconcile.Event
	err    error
}

// Recent returns the latest events as ReadRecent last found them, newest first.
func (c *Controller) Recent() ([]reconcile.Event, error) {
	if last := c.recent.last.Load(); last != nil {
		return last.events, last.err
	}
	return nil, errors.New("the history has not been read yet")
}

// ReadRecent reads the history again if a record has changed. If that is slow, it goes on in the background.
func (c *Controller) ReadRecent(ctx context.Context, cluster string) {
	r, done := &c.recent, make(chan struct{})
	if !r.reading.TryLock() {
		return
	}
	go func() {
		defer close(done)
		defer r.reading.Unlock()
		refs, _ := c.mirror.Cached() // with none, the reading fails too
		delete(refs.Tips, refs.Tracked)
		if r.tips != nil && maps.Equal(refs.Tips, r.tips) {
			return
		}
		events, err := c.reconciler.Recent(ctx, cluster, recentEvents)
		if r.last.Store(&recentResult{events, err}); err == nil {
			r.tips = refs.Tips
		}
	}()
	select {
	case <-done:
	case <-time.After(250 * time.Millisecond):
	}
}
