package contents

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/internal/tally"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

func factorAfter(c provider.Change) int { return int(tally.Number(c.Set[resource.ReplicationFactor])) }

func raisesFactor(c provider.Change) bool {
	return int64(factorAfter(c)) > tally.Number(c.Before.Fields.Get(resource.ReplicationFactor))
}

// raisesMinInSync is false on a broker that has no such setting, and so reports none.
func raisesMinInSync(c provider.Change) bool {
	before := c.Before.InEffect(wire.MinInSync)
	return before.IsSet && tally.Number(tally.After(c, wire.MinInSync)) > tally.Number(before)
}

// addConsequences adds what the change means for the topic's replicas.
func (r *reader) addConsequences(q *question) {
	l := r.logs[q.Name]
	if raisesMinInSync(q.Change) {
		if l.partitions == nil {
			impact.Doubt(&q.answer.Unknown, l.err.Error())
		}
		// Kafka 3.7 brought both this version and the cap.
		capped := r.Supports(kmsg.DescribeCluster, 1)
		q.answer.PartitionsStopped = l.stopped(int(tally.Number(tally.After(q.Change, wire.MinInSync))), factorAfter(q.Change), capped)
	}
	if raisesFactor(q.Change) {
		var why string
		q.answer.BytesToCopy, why = l.bytesToCopy(factorAfter(q.Change))
		impact.Doubt(&q.answer.Unknown, why)
	}
}

// stopped counts the partitions with fewer in-sync replicas than the least. New replicas count, since a higher minimum
// is written only once they have caught up. Where capped, a broker asks for no more than a partition has.
func (l *log) stopped(least, factor int, capped bool) (count int) {
	for _, p := range l.partitions {
		replicas, inSync := len(p.replicas), p.inSync
		if factor > 0 {
			replicas, inSync = factor, min(factor, inSync+max(0, factor-replicas))
		}
		if inSync < least && (!capped || inSync < replicas) {
			count++
		}
	}
	return count
}

// bytesToCopy leaves out tiered storage, as a new replica does.
func (l *log) bytesToCopy(factor int) (bytes *int64, unknown string) {
	if l.err != nil {
		return nil, l.err.Error()
	}
	bytes = new(int64)
	for _, p := range l.partitions {
		if p.size < 0 {
			return nil, l.whyUnsized(p)
		}
		*bytes += p.size * int64(max(0, factor-len(p.replicas)))
	}
	return bytes, ""
}
