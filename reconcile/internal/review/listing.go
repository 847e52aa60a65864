package review

import (
	"context"
	"sync"
	"sync/atomic"

	"topicsync/gitsource/forge"
)

// Listing is a forge whose lists are fetched once in a pass, however many clusters ask.
type Listing struct {
	forge.Forge
	opened   once[[]forge.PullRequest]
	labelled once[[]int]
	outdated atomic.Bool
}

// Current returns the open pull requests, asking again only if this pass has changed some.
func (l *Listing) Current(ctx context.Context) ([]forge.PullRequest, error) {
	if l.outdated.Load() {
		return l.ListOpen(ctx)
	}
	return l.open(ctx)
}

func (l *Listing) open(ctx context.Context) ([]forge.PullRequest, error) {
	return l.opened.get(func() ([]forge.PullRequest, error) { return l.ListOpen(ctx) })
}

func (l *Listing) confirmed(ctx context.Context) ([]int, error) {
	return l.labelled.get(func() ([]int, error) { return l.ListLabelled(ctx, RestoreLabel) })
}

type once[T any] struct {
	done  sync.Once
	value T
	err   error
}

func (o *once[T]) get(fetch func() (T, error)) (T, error) {
	o.done.Do(func() { o.value, o.err = fetch() })
	return o.value, o.err
}
