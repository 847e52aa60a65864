package integration

import (
	"sync/atomic"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

func TestTwinTakesOverADeadControllersLease(t *testing.T) {
	s := scenario.NewLong(t)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly))
	relay := s.Relay()
	twin, refunds := s.Twin(), s.Topic("refunds")
	expectIntact := stock(t, orders)
	s.Repo.Commit(orders.Definition(retaining("30d")), refunds.Definition(weekly))

	if !syncUntil(t, s, relay, moment{among: func(m scenario.Message) bool { return m == brokerWrite }, nth: 2}) {
		t.Fatal("the pass ended before its second write")
	}
	s.Await("just one of the two to be written", func() bool { return refunds.Live().Exists != (orders.Live().Config["retention.ms"] == days30) })
	expectMidApply(t, s, true)
	expires := leaseExpiry(s)

	var waited atomic.Bool
	relay.Stall(func(m scenario.Message) bool {
		if left := time.Until(expires); left > 0 {
			waited.Store(true)
			if m.Write && !m.Reply {
				t.Errorf("with %s of the lease left, the twin sent %+v", left, m)
			}
		}
		return false
	})
	report := twin.Sync()
	relay.Stall(nil)

	if !waited.Load() {
		t.Error("the lease had run out before the twin started")
	}
	if len(report.Writes.Broker) != 1 {
		t.Errorf("the twin sent the broker %v, want only the write that was missing", report.Writes.Broker)
	}
	orders.ExpectConfig("retention.ms", days30)
	refunds.ExpectConfig("retention.ms", days7)
	expectMidApply(t, s, false)
	for _, controller := range []*scenario.Scenario{twin, s} {
		controller.Sync().ExpectSummary(scenario.Summary{InSync: 2}).ExpectNoWrites()
	}
	expectIntact()
	if pulls := s.PullRequests("all"); len(pulls) > 0 {
		t.Errorf("the dead controller's work was taken for drift: %v", pulls)
	}
}
