package integration

import (
	"flag"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

var (
	killCount = flag.Int("kills", 4, "how many times TestKilledWhileApplying kills topicsync")
	killSeed  = flag.Uint64("kill-seed", 1, "chooses the moments of the kills; 0 takes a random seed")
)

// A moment is when to kill: at a pass's nth message of some kind, or soon after.
type moment struct {
	among func(scenario.Message) bool
	nth   int32
	delay time.Duration // with none, the message is lost too
}

// randomMoment picks among the first few writes and replies to them.
func randomMoment(random *rand.Rand, messages int32) moment {
	m := moment{among: func(m scenario.Message) bool { return m.Write }, nth: 1 + random.Int32N(messages)}
	if random.IntN(2) == 0 {
		m.delay = time.Duration(random.Int64N(int64(100 * time.Millisecond)))
	}
	return m
}

// syncUntil reports whether the pass lasted long enough to be killed.
func syncUntil(t *testing.T, s *scenario.Scenario, relay *scenario.Relay, at moment) bool {
	t.Helper()
	var seen atomic.Int32
	var job *scenario.Job
	started := make(chan struct{})
	relay.Stall(func(m scenario.Message) bool {
		if !at.among(m) || seen.Add(1) != at.nth {
			return false
		}
		<-started
		t.Logf("kill %s after %+v, message %d", at.delay, m, at.nth)
		time.AfterFunc(at.delay, job.Kill)
		return at.delay == 0
	})
	defer relay.Stall(nil)
	job = s.Start("sync")
	close(started)
	return job.Wait() == scenario.Killed
}

func TestKilledWhileApplying(t *testing.T) {
	s := scenario.New(t)
	seed := *killSeed
	if seed == 0 {
		seed = rand.Uint64()
	}
	t.Logf("-kill-seed=%d", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	relay := s.Relay()
	admin := newAdministrator(t, s)
	w := newWorkload(t, s, random)

	for kills := 0; kills < *killCount; {
		if len(w.pairs) > 10+*killCount {
			t.Fatalf("only %d passes were killed in %d rounds", kills, len(w.pairs))
		}
		w.nextRound()
		// The pass that recovers is killed too. Each has less left to write.
		for _, messages := range []int32{24, 12, 6, 4} {
			if kills == *killCount || !syncUntil(t, s, relay, randomMoment(random, messages)) {
				break
			}
			kills++
			admin.removeLocks()
		}
		// Gitea may hear of a death late, and so leave its lock after the first look.
		w.expectRoundDone(admin.removeLocks)
		t.Logf("%d of %d kills survived", kills, *killCount)
	}
	w.expectIntact()
	t.Logf("of %d kills, %d fell during a push, and %d left a lock that had to be removed from the server", *killCount, relay.CutPushes(), admin.repairs)
}
