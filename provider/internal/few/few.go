// Package few works on a few items at a time.
package few

import (
	"sync"
	"sync/atomic"
)

// AtOnce is how many requests a provider has in flight. Servers gain little beyond it.
const AtOnce = 8

// Each does a job for every index. Its workers last, since a request grows a new goroutine's stack several times.
func Each(count int, do func(i int)) {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(count, AtOnce) {
		workers.Go(func() {
			for i := int(taken.Add(1)); i <= count; i = int(taken.Add(1)) {
				do(i - 1)
			}
		})
	}
	workers.Wait()
}

// Map returns the results in order.
func Map[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	Each(len(items), func(i int) { results[i] = work(items[i]) })
	return results
}
