package kafka

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/resource"
)

const (
	leaderReplicas   = "leader.replication.throttled.replicas"
	followerReplicas = "follower.replication.throttled.replicas"
	leaderRate       = "leader.replication.throttled.rate"
	followerRate     = "follower.replication.throttled.rate"
	// marker is in the brokers' settings during a move, so a later release must know it too.
	marker       = "2147483647:2147483647"
	waveReplicas = 1500
)

var (
	ourRates = map[string]string{leaderRate: "52428800", followerRate: "52428800"}
	noRates  = []map[string]string{{}, {}, {}}
)

func singleCopies(t *testing.T, names ...string) rig {
	r := newRig(t, kafkatest.Apache())
	for _, name := range names {
		r.Create(name, 2, 1, nil)
	}
	return r
}

func (r rig) unthrottled(names ...string) {
	r.Helper()
	r.equal(r.BrokerSettings(), noRates)
	for _, name := range names {
		r.equal(r.Topic(name).Settings, map[string]string{})
	}
}

func TestTheFactorGoesUpThrottledAndComesDown(t *testing.T) {
	r := singleCopies(t, "orders")
	up := r.plan("orders", "replicationFactor=3")
	result := r.apply(up)
	r.equal(result.Running, map[string]string{factorField: "moving: 0 of 2 partitions done"})
	r.equal(sortedNames(result.After.Frozen), []string{"partitions", factorField})
	r.equal(sortedNames(result.After.Fields), []string{"partitions", factorField})
	r.equal(r.BrokerSettings(), []map[string]string{ourRates, ourRates, ourRates})
	r.equal(r.Topic("orders").Settings, map[string]string{
		leaderReplicas: marker + ",0:0,1:1", followerReplicas: marker + ",0:1,0:2,1:0,1:2",
	})

	r.FinishMoves("orders")
	r.accepted(r.resend(up))
	r.unthrottled("orders")

	writes := len(r.Writes())
	r.accepted(r.apply(r.plan("orders", "replicationFactor=2")))
	r.equal(r.Writes()[writes:], []kmsg.Key{kmsg.AlterPartitionAssignments})
	r.equal(r.Topic("orders").Replicas, [][]int32{{0, 2}, {1, 2}})
}

func TestACrashBeforeAnyWriteLeavesNothingBehind(t *testing.T) {
	for allowed, crashed := 0, true; crashed; allowed++ {
		r := singleCopies(t, "orders")
		change := r.plan("orders", "replicationFactor=3")
		left := allowed
		for range 4 {
			change.Before = r.read("orders")
			r.p.Apply(t.Context(), changes(change), func() error {
				if left--; left == -1 {
					return errors.New("crash")
				}
				return nil
			})
			if len(r.Topic("orders").Moving) > 0 {
				r.equal(r.BrokerSettings(), []map[string]string{ourRates, ourRates, ourRates})
			}
			r.FinishMoves("orders")
			r.p = connect(t, r.Addresses())
		}
		crashed = left < 0
		r.equal(r.read("orders").Fields[factorField], "3")
		r.unthrottled("orders")
	}
}

func TestOtherPeoplesThrottlesSurvive(t *testing.T) {
	r := singleCopies(t, "orders")
	r.SetOnBroker(0, leaderRate, "52428800")
	r.SetOnBroker(1, followerRate, "7")
	r.Set("orders", leaderReplicas, "0:0,5:5")
	r.Set("orders", followerReplicas, "*")
	change := r.plan("orders", "replicationFactor=3")
	r.equal(r.apply(change).After.Fields["config."+leaderReplicas], "0:0,5:5")
	r.equal(r.Topic("orders").Settings[leaderReplicas], "0:0,5:5,"+marker+",1:1")
	r.SetOnBroker(2, leaderRate, "99") // someone speeds the move up

	r.FinishMoves("orders")
	r.accepted(r.resend(change))
	r.equal(r.BrokerSettings(), []map[string]string{{leaderRate: "52428800"}, {followerRate: "7"}, {leaderRate: "99"}})
	r.equal(r.Topic("orders").Settings, map[string]string{leaderReplicas: "0:0,5:5", followerReplicas: "*"})
}

func TestTheLastOfOurMovesClearsTheRates(t *testing.T) {
	for _, firstEndsEarly := range []bool{false, true} {
		r := singleCopies(t, "orders", "refunds")
		first := r.plan("orders", "replicationFactor=3")
		r.apply(first)
		if firstEndsEarly {
			r.FinishMoves("orders")
		}
		second := r.plan("refunds", "replicationFactor=2")
		r.apply(second)

		r.FinishMoves("orders")
		r.accepted(r.resend(first))
		r.equal(r.BrokerSettings()[0], ourRates)
		r.FinishMoves("refunds")
		r.accepted(r.resend(second))
		r.unthrottled("orders", "refunds")
	}
}

func TestRatesStayWhileSomeoneElsesMoveReliesOnThem(t *testing.T) {
	r := singleCopies(t, "orders", "theirs")
	change := r.plan("orders", "replicationFactor=3")
	r.apply(change)
	r.Set("theirs", followerReplicas, "0:2")
	r.Reassign("theirs", 0, 2)
	r.FinishMoves("orders")
	r.says(r.resend(change).Running[factorField], "until theirs has moved")
	r.equal(r.BrokerSettings()[2], ourRates)

	r.FinishMoves("theirs")
	r.accepted(r.resend(change))
	r.unthrottled("orders")
}

func TestATopicDeletedMidMoveIsOnlyClearedUpAfter(t *testing.T) {
	r := singleCopies(t, "orders")
	change := r.plan("orders", "replicationFactor=3")
	r.apply(change)
	r.Delete("orders")
	r.equal(r.accepted(r.resend(change)).Found, false)
	r.unthrottled()
}

func TestAnAbandonedMoveIsOnlyClearedUpAfter(t *testing.T) {
	r := singleCopies(t)
	r.Create("orders", waveReplicas/3+10, 1, nil)
	change := r.plan("orders", "replicationFactor=3")
	r.apply(change)
	r.FinishMoves("orders")
	change.Set = resource.Values{factorField: {}}
	r.accepted(r.resend(change))
	r.equal(len(r.Topic("orders").Moving), 0)
	r.unthrottled()
}

func TestSomeoneElsesMoveIsLeftAlone(t *testing.T) {
	r := singleCopies(t, "orders")
	change := r.plan("orders", "replicationFactor=3", "partitions=4")
	r.Reassign("orders", 0, 2)
	result := r.apply(change)
	r.equal(sortedNames(result.Running), []string{"partitions", factorField})
	r.equal(result.After.Frozen[factorField], "moving: 1 of 2 partitions done")
	r.equal(len(r.Writes()), 0)
}

func TestAHiddenMoveStillFreezes(t *testing.T) {
	r := singleCopies(t, "orders", "refunds")
	r.Reassign("orders", 0, 2)
	rewrite(r, func(response *kmsg.ListPartitionReassignmentsResponse) {
		response.ErrorCode, response.Topics = kerr.ClusterAuthorizationFailed.Code, nil
	})
	r.says(r.read("orders").Frozen[factorField], "Grant Describe on the cluster")
	r.equal(len(r.read("refunds").Frozen), 0)
}

func TestPartitionsComeFirstAndAHigherMinimumLast(t *testing.T) {
	r := singleCopies(t, "orders")
	change := r.plan("orders", "replicationFactor=3", "partitions=4", minInSync+"=2")
	r.equal(sortedNames(r.apply(change).Running), []string{minInSync, factorField})
	r.equal(len(r.Topic("orders").Moving), 4)
	r.equal(sortedNames(r.resend(r.plan("orders", minInSync+"=2")).Running), []string{minInSync})
	r.equal(r.Topic("orders").Settings["min.insync.replicas"], "")

	r.FinishMoves("orders")
	r.equal(r.accepted(r.resend(change)).Fields[minInSync], "2")
}

func TestALargeTopicMovesInWaves(t *testing.T) {
	r := singleCopies(t)
	r.Create("orders", waveReplicas/3+10, 1, nil)
	change := r.plan("orders", "replicationFactor=3")
	for _, moving := range []int{waveReplicas / 3, 10} {
		r.says(r.resend(change).Running[factorField], "moving")
		r.equal(len(r.Topic("orders").Moving), moving)
		r.FinishMoves("orders")
	}
	r.equal(r.accepted(r.resend(change)).Fields[factorField], "3")
	r.unthrottled("orders")
}

func TestNothingMovesWithoutAThrottle(t *testing.T) {
	r := singleCopies(t, "orders")
	r.Intercept(func(_ int32, request kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error) {
		alter, ok := request.(*kmsg.IncrementalAlterConfigsRequest)
		if !ok || alter.Resources[0].ResourceType != kmsg.ConfigResourceTypeBroker {
			return serve(), nil
		}
		response := alter.ResponseKind().(*kmsg.IncrementalAlterConfigsResponse)
		response.Resources = []kmsg.IncrementalAlterConfigsResponseResource{
			{ResourceName: alter.Resources[0].ResourceName, ErrorCode: kerr.ClusterAuthorizationFailed.Code},
		}
		return response, nil
	})
	r.says(r.apply(r.plan("orders", "replicationFactor=3")).Refused[factorField], "Grant AlterConfigs on the cluster")
	r.equal(slices.Contains(r.Writes(), kmsg.AlterPartitionAssignments), false)
	r.unthrottled("orders")
}

func TestImpossibleFactorsAreRefused(t *testing.T) {
	r := singleCopies(t)
	r.SetDefault("min.insync.replicas", "2")
	r.Create("orders", 1, 3, nil)
	for factor, want := range map[int]string{4: "needs 4 brokers, and 3 are running", 1: "below the topic's min.insync.replicas of 2", 0: "cannot be"} {
		change := r.plan("orders", "replicationFactor="+strconv.Itoa(factor))
		r.says(r.p.Check(t.Context(), changes(change))[0].Error(), want)
		r.says(r.apply(change).Refused[factorField], want)
	}
	both := r.plan("orders", "replicationFactor=1", minInSync+"=1")
	r.equal(r.p.Check(t.Context(), changes(both)), []error{nil})
	r.equal(len(r.Writes()), 0)
	r.equal(r.accepted(r.apply(both)).Fields[factorField], "1")
}
