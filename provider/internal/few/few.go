// Package few works on a few items at a time.
package few

import "golang.org/x/sync/errgroup"

// AtOnce is how many requests a provider has in flight. Servers gain little beyond it.
const AtOnce = 8

// Each does a job for every index.
func Each(count int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(AtOnce)
	for i := range count {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait() // no job fails
}

// Map returns the results in order.
func Map[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	Each(len(items), func(i int) { results[i] = work(items[i]) })
	return results
}
