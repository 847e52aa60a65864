package integration

import (
	"sync/atomic"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestStalledConnection(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		stalled scenario.Message
		// What the pass must leave alone.
		spareBroker, spareForge bool
	}{
		"fetch":                 {scenario.Message{Peer: scenario.Git}, true, true},
		"push":                  {scenario.Message{Peer: scenario.Git, Write: true}, true, true},
		"reply to push":         {scenario.Message{Peer: scenario.Git, Write: true, Reply: true}, false, false},
		"broker read":           {scenario.Message{Peer: scenario.Broker}, true, true},
		"broker write":          {scenario.Message{Peer: scenario.Broker, Write: true}, true, false},
		"reply to broker write": {scenario.Message{Peer: scenario.Broker, Write: true, Reply: true}, false, false},
		"forge read":            {scenario.Message{Peer: scenario.Forge}, false, true},
		"reply to forge write":  {scenario.Message{Peer: scenario.Forge, Write: true, Reply: true}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t)
			relay := s.Relay()
			b := newBacklog(t, s)
			var reached atomic.Bool
			relay.Stall(func(m scenario.Message) bool {
				if m == test.stalled {
					reached.Store(true)
				}
				return m == test.stalled
			})

			// On a busy machine, a pass can run out of time before it gets to the stall.
			for _, timeout := range []string{"2s", "6s", "20s", "1m"} {
				setTimeouts(s, timeout)
				out := s.Exec("sync")
				if test.spareBroker && len(out.Writes.Broker) > 0 || test.spareForge && len(out.Writes.Forge) > 0 {
					t.Errorf("the stalled pass wrote %+v", out.Writes)
				}
				// A write whose reply is lost may yet be seen to have worked.
				if out.ExitCode != 1 && !test.stalled.Reply {
					t.Errorf("the stalled pass exited %d, want 1", out.ExitCode)
				}
				if reached.Load() {
					break
				}
			}
			if !reached.Load() {
				t.Fatal("nothing was stalled")
			}

			relay.Stall(nil)
			setTimeouts(s, scenario.Timeout.String())
			b.expectDone()
		})
	}
}

func setTimeouts(s *scenario.Scenario, timeout string) {
	s.Configure("repo.timeout", timeout)
	s.ConfigureCluster("kafka.timeout", timeout)
}
