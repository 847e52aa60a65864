package contents

import (
	"context"
	"math"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/provider/internal/tally"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

const (
	cleanupPolicy  = resource.ConfigPrefix + "cleanup.policy"
	retentionTime  = resource.ConfigPrefix + "retention.ms"
	retentionBytes = resource.ConfigPrefix + "retention.bytes"
	remoteStorage  = resource.ConfigPrefix + "remote.storage.enable"

	// The members of cleanup.policy.
	compact, expire = "compact", "delete"

	unlimited = math.MaxInt64
)

// cut says which messages a change lets a broker discard.
type cut struct {
	all bool
	// remote is those that only tiered storage has.
	remote bool
	// age and size are new limits on each partition, in milliseconds and bytes.
	age, size int64
}

var harmless = cut{age: unlimited, size: unlimited}

func (c cut) with(other cut) cut {
	return cut{c.all || other.all, c.remote || other.remote, min(c.age, other.age), min(c.size, other.size)}
}

// cutOf takes a value that is not known for the worst.
func cutOf(stake provider.Stake) cut {
	c, policy := harmless, tally.After(stake.Change, cleanupPolicy)
	c.all = stake.Deletes()
	mayClean := func(way string) bool { return !policy.IsSet || cleans(policy, way) }
	gains := func(way string) bool { return mayClean(way) && !cleans(stake.Before.InEffect(cleanupPolicy), way) }
	limit := func(field string) int64 {
		if n := tally.Number(tally.After(stake.Change, field)); n >= 0 && mayClean(expire) {
			return n
		}
		return unlimited
	}
	for _, field := range stake.Discarding {
		switch resource.ShortName(field) {
		case "retention.ms":
			c.age = limit(retentionTime)
		case "retention.bytes":
			c.size = limit(retentionBytes)
		case "cleanup.policy":
			if c.all = c.all || gains(compact); gains(expire) {
				c.age, c.size = limit(retentionTime), limit(retentionBytes)
			}
		case "delete.retention.ms", "min.compaction.lag.ms", "max.compaction.lag.ms":
			c.all = c.all || mayClean(compact)
		case "local.retention.ms", "local.retention.bytes":
			// Kafka drops a local segment only once tiered storage has it, and ignores these without.
		case "remote.storage.enable", "remote.log.delete.on.disable":
			c.remote = true
		default:
			c.all = true
		}
	}
	return c
}

func cleans(policy resource.Value, way string) bool {
	return slices.Contains(resource.Members(strings.ToLower(policy.Text)), way)
}

// findReach looks up where each cut ends. A request takes a partition once, so a topic that is asked about again waits for the next.
func (r *reader) findReach(ctx context.Context, questions []*question) {
	waiting := slices.DeleteFunc(slices.Clone(questions), func(q *question) bool { return q.cut == harmless })
	for len(waiting) > 0 {
		var now, later []*question
		times := map[string]int64{}
		for _, q := range waiting {
			if _, taken := times[q.Name]; taken {
				later = append(later, q)
				continue
			}
			if now = append(now, q); q.cut.age != unlimited && !q.cut.all && r.logs[q.Name].messages() > 0 {
				times[q.Name] = max(0, r.now.UnixMilli()-q.cut.age)
			}
		}
		found := r.lookUp(ctx, times)
		for _, q := range now {
			if l := r.logs[q.Name]; l.err == nil {
				q.reach = l.reach(q.cut, found[q.Name])
			}
		}
		waiting = later
	}
}

// reach returns, for each partition, the offset below which the cut can discard. kept holds each one's first message that is young enough.
//
// Kafka deletes from the front, and stops at the first segment with a message that is young enough, whatever
// the order of timestamps. Where the lookup finds none, as it wrongly may after compaction, all can go.
// Offsets do not tell sizes, so any message of a partition that is too large can go.
func (l *log) reach(c cut, kept []position) []int64 {
	reach := make([]int64, len(l.partitions))
	for i, p := range l.partitions {
		reach[i] = p.start
		if c.remote {
			reach[i] = p.local
		}
		switch {
		case c.all, c.size != unlimited && (!p.sized() || p.size > c.size):
			reach[i] = p.end
		case c.age == unlimited:
		case i >= len(kept) || kept[i].offset < 0:
			reach[i] = p.end
		default:
			reach[i] = min(max(reach[i], kept[i].offset), p.end)
		}
	}
	return reach
}

// loss counts what lies within a question's reach. No request tells where in its files an offset
// lies, so a partition that loses anything counts with its whole size, unless only its size is cut.
func (l *log) loss(q *question) *impact.Impact {
	if q.cut == harmless {
		return impact.Nothing()
	} else if l.err != nil {
		return tally.Unknown(l.err.Error())
	}
	found := impact.Nothing()
	for i, p := range l.partitions {
		if q.reach[i] <= p.start {
			continue
		}
		part := &impact.Impact{Messages: new(q.reach[i] - p.start), Bytes: new(p.size)}
		switch {
		case !p.sized():
			part.Bytes = nil
			impact.Doubt(&found.Unknown, l.whyUnsized(p))
		case q.cut == cut{age: unlimited, size: q.cut.size}:
			*part.Bytes -= q.cut.size
		}
		impact.Add(found, part)
	}
	if tally.Loses(found) || q.Deletes() {
		var why string
		found.LastWrite, why = l.lastWrite()
		impact.Doubt(&found.Unknown, why)
	}
	return found
}
