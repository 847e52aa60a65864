package contents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// What ListOffsets takes in place of a time, and the versions that brought the last two.
const (
	atEnd, atStart, atNewest, atLocalStart = -1, -2, -3, -4
	newestVersion, localStartVersion       = 7, 8
)

// reader is one call's reads. Each asks a broker about all of its topics at once.
type reader struct {
	*wire.Cluster
	now  time.Time
	logs map[string]*log
	// silent holds the error of each broker that has failed, so that it costs one timeout and no more.
	silent sync.Map
}

// log is what one topic holds. With an error its offsets are not known.
type log struct {
	name       string
	id         [16]byte
	settings   resource.Live
	partitions []partition
	err        error
	// unsized and undated say why a size, or a newest timestamp, may be missing.
	unsized, undated string
}

// partition has a negative size or newest timestamp where that is not known.
type partition struct {
	leader   int32
	replicas []int32
	inSync   int
	// The offsets from start up to local are in tiered storage alone, or may be.
	start, local, end int64
	size, newest      int64
}

// position is the answer to a lookup. Its offset is negative if nothing was found.
type position struct {
	offset, timestamp int64
	err               error
}

var errLeftOut = errors.New("the broker's answer left it out")

func (p partition) sized() bool { return p.size >= 0 && p.local <= p.start }

func (l *log) whyUnsized(p partition) string {
	if p.size >= 0 {
		return "cannot see the size of what is in tiered storage"
	}
	return "cannot see sizes: " + cmp.Or(l.unsized, errLeftOut.Error())
}

func (l *log) messages() (count int64) {
	for _, p := range l.partitions {
		count += p.end - p.start
	}
	return count
}

// lastWrite returns the newest timestamp among the messages, or why that is not known.
func (l *log) lastWrite() (last time.Time, unknown string) {
	for _, p := range l.partitions {
		if p.newest >= 0 {
			last = impact.Later(last, time.UnixMilli(p.newest).UTC())
		} else if p.end > p.start {
			return time.Time{}, "cannot see the last write: " + cmp.Or(l.undated, "the broker finds no newest message")
		}
	}
	return last, ""
}

func (l *log) isOn(settings ...string) bool {
	return slices.ContainsFunc(settings, func(key string) bool {
		return strings.EqualFold(l.settings.InEffect(resource.ConfigPrefix+key).Text, "true")
	})
}

func (l *log) tieredByKafka() bool { return l.isOn(resource.ShortName(remoteStorage)) }

func (l *log) tiered() bool {
	mode := l.settings.InEffect(resource.ConfigPrefix + "redpanda.storage.mode").Text
	return l.tieredByKafka() || l.isOn("redpanda.remote.write", "redpanda.remote.read", "confluent.tier.enable") || mode == "tiered" || mode == "cloud"
}

// askBroker is wire.Ask, for a broker that has not failed yet.
func askBroker[R kmsg.Response](ctx context.Context, r *reader, b wire.Broker, request kmsg.Request) (response R, err error) {
	if earlier, failed := r.silent.Load(b.ID); failed {
		return response, earlier.(error)
	}
	if !r.Supports(kmsg.Key(request.Key()), 0) {
		return response, fmt.Errorf("this broker has no %s request", kmsg.NameForKey(request.Key()))
	}
	if response, err = wire.Ask[R](ctx, r.At(b.Address), request); err != nil {
		r.silent.Store(b.ID, err)
	}
	return response, err
}

// readLayouts starts a log for each of the topics.
func (r *reader) readLayouts(ctx context.Context, settings map[string]resource.Live) {
	described, err := r.At(r.Entry).Metadata(ctx, slices.Sorted(maps.Keys(settings)))
	r.logs = make(map[string]*log, len(settings))
	for name, live := range settings {
		r.logs[name] = &log{name: name, settings: live, err: cmp.Or(err, errLeftOut)}
	}
	for _, t := range described {
		l := r.logs[wire.Text(t.Topic)]
		if l == nil || t.ErrorCode == 0 && len(t.Partitions) == 0 {
			continue
		}
		l.id, l.err = t.TopicID, wire.WithGrant(wire.BrokerError(t.ErrorCode, nil), "Describe on the topic")
		slices.SortFunc(t.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return cmp.Compare(a.Partition, b.Partition) })
		for _, p := range t.Partitions {
			l.partitions = append(l.partitions, partition{leader: p.Leader, replicas: p.Replicas, inSync: len(p.ISR), size: -1, newest: -1})
			if !slices.ContainsFunc(r.Reachable, func(b wire.Broker) bool { return b.ID == p.Leader }) {
				l.err = cmp.Or(l.err, fmt.Errorf("partition %d has no leader that answers", p.Partition))
			}
		}
	}
}

// measure reads the offsets, sizes and newest timestamps of the chosen topics.
func (r *reader) measure(ctx context.Context, chosen func(name string) bool) {
	// each looks up the same in every topic that needs it and can still be read.
	each := func(at int64, needs func(*log) bool, take func(*log, *partition, position)) {
		times := map[string]int64{}
		for name, l := range r.logs {
			if chosen(name) && l.err == nil && needs(l) {
				times[name] = at
			}
		}
		for name, found := range r.lookUp(ctx, times) {
			for i := range found {
				take(r.logs[name], &r.logs[name].partitions[i], found[i])
			}
		}
	}
	always := func(*log) bool { return true }
	each(atStart, always, func(l *log, p *partition, found position) { p.start = l.offsetOf(found) })
	each(atEnd, always, func(l *log, p *partition, found position) {
		if p.end, p.local = max(p.start, l.offsetOf(found)), p.start; l.tiered() {
			p.local = p.end
		}
	})
	each(atLocalStart, func(l *log) bool { return l.tieredByKafka() && r.Supports(kmsg.ListOffsets, localStartVersion) }, func(_ *log, p *partition, found position) {
		if found.offset >= 0 {
			p.local = min(found.offset, p.end)
		}
	})
	each(atNewest, func(l *log) bool {
		if !r.Supports(kmsg.ListOffsets, newestVersion) {
			l.undated = "this broker has no lookup for it"
		}
		return l.undated == "" && slices.ContainsFunc(l.partitions, func(p partition) bool { return p.end > 0 })
	}, func(_ *log, p *partition, found position) { p.newest = found.timestamp })
	r.readSizes(ctx, chosen)
}

// offsetOf is for an offset without which nothing can be counted.
func (l *log) offsetOf(found position) int64 {
	if found.offset < 0 && l.err == nil {
		l.err = fmt.Errorf("cannot read its offsets: %w", cmp.Or(found.err, errLeftOut))
	}
	return found.offset
}

// lookUp finds, in every partition of some topics, the first message at or after a time.
func (r *reader) lookUp(ctx context.Context, times map[string]int64) map[string][]position {
	found := make(map[string][]position, len(times))
	for name := range times {
		found[name] = slices.Repeat([]position{{-1, -1, errLeftOut}}, len(r.logs[name].partitions))
	}
	wire.SideBySide(r.Reachable, func(b wire.Broker) error {
		request := kmsg.NewPtrListOffsetsRequest()
		request.TimeoutMillis = r.BrokerTimeout()
		for name, at := range times {
			asked := kmsg.ListOffsetsRequestTopic{Topic: name}
			for _, i := range r.logs[name].where(func(p partition) bool { return p.leader == b.ID }) {
				asked.Partitions = append(asked.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: i, Timestamp: at, CurrentLeaderEpoch: -1})
			}
			if asked.Partitions != nil {
				request.Topics = append(request.Topics, asked)
			}
		}
		if request.Topics == nil {
			return nil
		}
		response, err := askBroker[*kmsg.ListOffsetsResponse](ctx, r, b, request)
		if err != nil {
			for _, t := range request.Topics {
				for _, p := range t.Partitions {
					found[t.Topic][p.Partition].err = err
				}
			}
			return err
		}
		for _, t := range response.Topics {
			for _, p := range t.Partitions {
				if p.Partition < 0 || int(p.Partition) >= len(found[t.Topic]) {
					continue
				}
				if found[t.Topic][p.Partition] = (position{p.Offset, p.Timestamp, nil}); p.ErrorCode != 0 {
					found[t.Topic][p.Partition] = position{-1, -1, wire.WithGrant(wire.BrokerError(p.ErrorCode, nil), "Describe on the topic")}
				}
			}
		}
		return nil
	})
	return found
}

func (l *log) where(chosen func(partition) bool) (numbers []int32) {
	for i, p := range l.partitions {
		if chosen(p) {
			numbers = append(numbers, int32(i))
		}
	}
	return numbers
}
