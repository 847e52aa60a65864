package integration

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"topicsync/integration/internal/scenario"
)

// collide holds the first push back until a second comes, so that two passes
// have both planned from the same record.
func collide(t *testing.T, relay *scenario.Relay) (collided func() bool) {
	var pushes atomic.Int32
	both := make(chan struct{})
	release := sync.OnceFunc(func() { close(both) })
	t.Cleanup(release)
	relay.Stall(func(m scenario.Message) bool {
		if m == (scenario.Message{Peer: scenario.Git, Write: true}) {
			if pushes.Add(1) == 2 {
				release()
			}
			<-both
		}
		return false
	})
	return func() bool { return pushes.Load() >= 2 }
}

func TestTwoControllersDoEachThingOnce(t *testing.T) {
	s := scenario.New(t)
	relay := s.Relay()
	twin := s.Twin()
	w := newWorkload(t, s, rand.New(rand.NewPCG(1, 0)))

	w.nextRound()
	collided := collide(t, relay)
	writes := s.Watch(func() {
		first, second := s.Start("sync"), twin.Start("sync")
		if a, b := first.Wait(), second.Wait(); a != 0 || b != 0 || !collided() {
			t.Errorf("the passes exited %d and %d, want 0; they collided: %t", a, b, collided())
		}
	})
	for _, api := range []string{"CREATE_TOPICS", "CREATE_PARTITIONS", "DELETE_TOPICS"} {
		if others := slices.DeleteFunc(slices.Clone(writes.Broker), func(w string) bool { return w == api }); len(writes.Broker)-len(others) != 1 {
			t.Errorf("the broker was sent %v, want %s once", writes.Broker, api)
		}
	}
	w.expectRoundDone()

	first, second := s.Run(), twin.Run()
	w.nextRound()
	awaitOpen(t, s, first, 2)
	second.Await("both to fall quiet", func() bool { return s.Watch(func() { s.AwaitFetches(6) }).None() })
	first.Stop()
	second.Stop()
	twin.Sync().ExpectNoWrites()
	w.expectRoundDone()
	w.expectIntact()
}
