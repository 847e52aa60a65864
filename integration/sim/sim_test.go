// Package sim runs the real pass against an in-memory Git, forge and broker,
// through seeded schedules of people's actions and faults, and checks the
// promises in docs/reference/promises.md as it goes.
package sim

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	schedules = flag.Uint64("schedules", 2000, "how many schedules to run")
	firstSeed = flag.Uint64("seed", 1, "the first schedule's seed")
	only      = flag.Int("promise", 0, "report only breaches of this promise")
)

func TestPromisesHoldUnderFaults(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	const failuresShown = 5
	var next, ran, failures atomic.Uint64
	var mu sync.Mutex
	var workers sync.WaitGroup
	seen := map[string]int{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := next.Add(1) - 1; n < *schedules && failures.Load() < failuresShown; n = next.Add(1) - 1 {
				w := simulate(*firstSeed + n)
				if w.breach != "" {
					failures.Add(1)
					t.Errorf("%s\n%s\nRepeat it with: go test ./integration/sim -run Promises -seed %d -schedules 1", strings.Join(w.trace, "\n"), w.breach, *firstSeed+n)
				}
				mu.Lock()
				for what, count := range w.counts {
					seen[what] += count
				}
				mu.Unlock()
				if done := ran.Add(1); done%10_000 == 0 {
					fmt.Printf("%d of %d schedules\n", done, *schedules)
				}
			}
		})
	}
	workers.Wait()
	t.Logf("%d schedules: %v", ran.Load(), seen)
	// A simulation that never got as far as these would pass without showing anything.
	for _, what := range expected {
		if *schedules >= 1000 && !t.Failed() && seen[what] == 0 {
			t.Errorf("no schedule had a %s", what)
		}
	}
}

var expected = []string{
	"crash", "lost request", "lost reply", "stale read", "partial read", "rate limit", "late write", "stale listing", "refusal", "plan after a merge",
	"overlapping pass", "clock jump", "long history", "stale merge", "stale squash with only a title",
	"damaged record", "force-push", "merge", "close", "create", "delete", "move", "grant", "revocation", "restart", "abandoned roll", "drifted setting",
	"pause", "shared merge", "shared close", "dropped file",
	"write by commit", "write by adoption", "write by conflict", "write by revert", "write by rejection", "write by command",
}

func TestSameSeedGivesSameSchedule(t *testing.T) {
	for seed := range uint64(30) {
		if a, b := simulate(seed), simulate(seed); !slices.Equal(a.trace, b.trace) {
			t.Fatalf("seed %d ran two ways:\n%s\n\n%s", seed, strings.Join(a.trace, "\n"), strings.Join(b.trace, "\n"))
		}
	}
}
