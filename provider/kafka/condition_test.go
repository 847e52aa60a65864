package kafka

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/resource"
)

type ailments = map[resource.Key]provider.Ailment

// condition asks through Join, after what a pass would send.
func (r rig) condition(careful bool, names ...string) provider.Condition {
	r.Helper()
	joined := provider.Join(provider.Endpoint{Provider: r.p, Serves: func(resource.Key) bool { return true }})
	_, _ = joined.List(r.Context())
	_, _ = joined.Read(r.Context(), query(careful, names...))
	return joined.(provider.Monitor).Condition()
}

func TestAStoppedBrokerShowsInTheConditionAtNoCost(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("single", 6, 1, nil)
	r.Create("strict", 3, 2, map[string]string{"min.insync.replicas": "2"})
	r.Create("spare", 1, 3, nil)
	r.Create("elsewhere", 1, 1, nil)
	var requests atomic.Int32
	rewrite(r, func(kmsg.Response) { requests.Add(1) })
	r.equal(r.condition(false, "single", "strict", "spare"), provider.Condition{})
	whenHealthy := requests.Swap(0)

	r.Fence(2)

	r.equal(r.condition(false, "single", "strict", "spare"), provider.Condition{
		Summary: "2 of 11 partitions are offline, and 3 of 11 partitions are under-replicated",
		Unhealthy: ailments{
			topicKey("single"): {Text: "2 of 6 partitions are offline", Down: true},
			topicKey("strict"): {Text: "2 of 3 partitions are below minimum in-sync replicas", Down: true},
			topicKey("spare"):  {Text: "1 of 1 partition is under-replicated"},
		},
	})
	r.equal(requests.Load(), whenHealthy)
}

func TestReplicasThatAMoveIsAddingAreNotMissed(t *testing.T) {
	r := newRig(t, kafkatest.Apache())
	r.Create("orders", 1, 2, nil)
	r.Reassign("orders", 0, 0, 1, 2)
	r.equal(r.condition(true, "orders"), provider.Condition{})

	r.Fence(1)
	r.equal(r.condition(true, "orders").Summary, "1 of 1 partition is under-replicated")
}

func TestRedpandasConditionFollowsFromItsRunningBrokers(t *testing.T) {
	r := newRig(t, kafkatest.Redpanda())
	r.Create("orders", 2, 3, nil)
	r.equal(r.condition(false), provider.Condition{})
	r.Fence(2)
	r.equal(r.condition(false).Summary, "2 of 2 partitions are under-replicated")
	r.Fence(1)
	r.equal(r.condition(false).Summary, "2 of 2 partitions are offline")
}
