package integration

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"topicsync/integration/internal/scenario"
)

const followerRate = "follower.replication.throttled.rate"

// throttleRates is held by a test that moves replicas on scenario.Racks, since the rates belong to a whole broker.
var throttleRates sync.Mutex

func TestReplicationFactorChangesInPlace(t *testing.T) {
	s := scenario.NewLong(t, scenario.WithoutForge, scenario.OnRacks)
	throttleRates.Lock()
	defer throttleRates.Unlock()
	s.Configure("listen", "off")
	s.ConfigureCluster("kafka.reassignThrottle", "256Ki")
	orders := s.Topic("orders")
	s.Deploy(replicated(orders, 1))
	before, placed := orders.Live(), orders.Replicas()
	messages := orders.Fill(120)
	stopProducing := orders.KeepProducing()

	raiseAndCrash(t, s, orders)
	expectPlacement(t, orders, placed, 3)

	s.Repo.Commit(replicated(orders, 2))
	syncUntilSettled(t, s, orders)
	expectPlacement(t, orders, placed, 2)

	orders.ExpectMessages(append(messages, stopProducing()...)...)
	orders.ExpectSame(before)
	expectSettled(s, 1)

	killAtEachWrite(t, s)
	reassignByHand(t, s, orders)
	orders.Delete()
	s.Await("the rates to go", func() bool { return len(s.Topic("small").Throttles()) == 0 })
}

func replicated(topic *scenario.Topic, factor int) scenario.File {
	return topic.Definition(fmt.Sprintf("partitions: 3\nreplicationFactor: %d\n", factor))
}

func raiseAndCrash(t *testing.T, s *scenario.Scenario, orders *scenario.Topic) {
	s.Repo.Commit(replicated(orders, 3))
	controller := s.Run()
	controller.Await("the move to start", orders.Moving)
	controller.Kill()
	if len(orders.Throttles()) == 0 {
		t.Error("the move is not throttled")
	}
	if row := s.Report(0, "status").ExpectWords("of 3 partitions").Of(orders); row.Status != "pending" {
		t.Errorf("during the move the topic is %+v, want pending", row)
	}

	syncUntilSettled(t, s, orders)
}

// killAtEachWrite raises and lowers a factor again and again, and dies one write later each time.
func killAtEachWrite(t *testing.T, s *scenario.Scenario) {
	relay, small := s.Relay(), s.Topic("small")
	s.Deploy(replicated(small, 1))
	placed, expectIntact := small.Replicas(), stock(t, small)
	kills, throttled := 0, 0
	for nth := int32(1); kills >= int(nth)-1; nth++ {
		for _, factor := range []int{3, 1} {
			s.Repo.Commit(replicated(small, factor))
			if syncUntil(t, s, relay, moment{among: isAnsweredWrite, nth: nth}) && factor == 3 {
				kills++
				throttled += min(len(small.Throttles()), 1)
			}
			syncUntilSettled(t, s, small)
			expectPlacement(t, small, placed, factor)
		}
	}
	t.Logf("%d raises were killed, %d of them with throttles set", kills, throttled)
	if throttled == 0 {
		t.Error("no kill left a throttle to clear")
	}
	expectIntact()
	s.Repo.Remove(small)
	s.Sync().Expect(small, "in-sync", "release")
}

func isAnsweredWrite(m scenario.Message) bool { return m.Peer == scenario.Broker && m.Write && m.Reply }

func syncUntilSettled(t *testing.T, s *scenario.Scenario, orders *scenario.Topic) {
	t.Helper()
	s.Await("the move to finish", func() bool {
		status := s.Sync().Of(orders).Status
		expectNoProposal(t, s)
		return status == "in-sync"
	})
}

// expectPlacement checks that each partition kept its first broker. Balance is not checked, since other tests' topics count towards it.
func expectPlacement(t *testing.T, orders *scenario.Topic, original map[int32][]int32, factor int) {
	t.Helper()
	for partition, replicas := range orders.Replicas() {
		if len(replicas) != factor || replicas[0] != original[partition][0] {
			t.Errorf("partition %d went from %v to %v, want %d replicas and the same leader", partition, original[partition], replicas, factor)
		}
	}
	if left := orders.Throttles(); len(left) > 0 {
		t.Errorf("throttles are left: %q", left)
	}
}

// reassignByHand starts a move too slow to finish, during which a partition shows three replicas of two.
func reassignByHand(t *testing.T, s *scenario.Scenario, orders *scenario.Topic) {
	s.SetOnBrokers(kadm.AlterConfig{Name: followerRate, Value: new("1")})
	defer s.SetOnBrokers(kadm.AlterConfig{Name: followerRate, Op: kadm.DeleteConfig})
	orders.Set("follower.replication.throttled.replicas", "*")
	s.Await("the brokers to show their rates", func() bool { return len(orders.Throttles()) == 4 })
	current := orders.Replicas()[0]
	const sumOfBrokerIDs = 1 + 2 + 3
	target := []int32{current[0], sumOfBrokerIDs - current[0] - current[1]}
	results, err := s.Admin().AlterPartitionAssignments(t.Context(), kadm.AlterPartitionAssignmentsReq{orders.Name: {0: target}})
	s.Must(err)
	s.Must(results.Error())
	s.Await("the extra replica to show", func() bool { return len(orders.Replicas()[0]) == 3 })
	file := replicated(orders, 2)
	file.Content += "config: {retention.ms: 30d}\n"
	s.Repo.Commit(file)

	s.Sync().ExpectSummary(scenario.Summary{Change: 1})

	orders.ExpectConfig("retention.ms", days30)
	expectNoProposal(t, s)
	if throttles := orders.Throttles(); !orders.Moving() || len(throttles) != 4 || !slices.Contains(orders.Replicas()[0], target[1]) {
		t.Errorf("the move or its throttles were disturbed: replicas %v, throttles %q", orders.Replicas(), throttles)
	}
}
