package contents

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// values takes settings as key=value, or a bare key for an unset one.
func values(text string) resource.Values {
	set := resource.Values{}
	for _, assignment := range strings.Fields(text) {
		key, value, isSet := strings.Cut(assignment, "=")
		set[resource.ConfigPrefix+key] = resource.Value{Text: value, IsSet: isSet}
	}
	return set
}

func live(own, inherited string) resource.Live {
	return resource.Live{Found: true, Fields: values(own).Fields(), Inherited: values(inherited).Fields()}
}

// guarded is a stake in which every write can discard data.
func guarded(before resource.Live, set string) provider.Stake {
	return provider.Stake{Change: provider.Change{Set: values(set), Before: before}, Discarding: values(set).Names()}
}

const stock = "cleanup.policy=delete retention.ms=700 retention.bytes=-1"

var everything = cut{all: true, age: unlimited, size: unlimited}

func olderThan(age int64) cut { return cut{age: age, size: unlimited} }

func TestCutOfATopic(t *testing.T) {
	for _, c := range []struct {
		name, own, inherited, set string
		want                      cut
	}{
		{"shorter time", "", stock, "retention.ms=400", olderThan(400)},
		{"smaller size", "", stock, "retention.bytes=9", cut{age: unlimited, size: 9}},
		{"both", "", stock, "retention.ms=400 retention.bytes=9", cut{age: 400, size: 9}},
		{"reset", "retention.ms=900", stock, "retention.ms", olderThan(700)},
		{"reset to what is not known", "retention.ms=900", "cleanup.policy=delete", "retention.ms", olderThan(0)},
		{"retention under compaction alone", "cleanup.policy=compact", stock, "retention.ms=1 retention.bytes=1", harmless},
		{"retention under a policy that is not known", "", "", "retention.ms=400", olderThan(400)},
		{"gains compaction", "", stock, "cleanup.policy=compact", everything},
		{"gains deletion", "cleanup.policy=compact retention.bytes=9", stock, "cleanup.policy=compact,delete", cut{age: 700, size: 9}},
		{"gains deletion by a reset", "cleanup.policy=compact", stock, "cleanup.policy", olderThan(700)},
		{"gains deletion with no limit", "cleanup.policy=compact retention.ms=-1", stock, "cleanup.policy=delete", harmless},
		{"compacts sooner", "cleanup.policy=compact", stock, "min.compaction.lag.ms=0", everything},
		{"compacts sooner, and never does", "", stock, "delete.retention.ms=0", harmless},
		{"keeps less on local disk", "remote.storage.enable=true", stock, "local.retention.ms=1", harmless},
		{"leaves tiered storage", "remote.storage.enable=true", stock, "remote.storage.enable=false", cut{remote: true, age: unlimited, size: unlimited}},
		{"a vendor's setting", "", stock, "retention.local.target.ms=1", everything},
	} {
		if got := cutOf(guarded(live(c.own, c.inherited), c.set)); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestCutOfADefault(t *testing.T) {
	for _, c := range []struct {
		name, cluster, beneath, set, topic, topicSet string
		want                                         cut
	}{
		{name: "inherited", set: "log.retention.ms=400", want: olderThan(400)},
		{name: "overridden", set: "log.retention.ms=400", topic: "retention.ms=900", want: harmless},
		{name: "override is reset too", set: "log.retention.ms=400", topic: "retention.ms=900", topicSet: "retention.ms", want: olderThan(400)},
		{name: "override is added, and may be held", set: "log.retention.ms=400", topicSet: "retention.ms=900", want: olderThan(400)},
		{name: "compacted", set: "log.retention.bytes=9", topic: "cleanup.policy=compact", want: harmless},
		{name: "in hours", set: "log.retention.hours=2", want: olderThan(7_200_000)},
		{name: "in hours, under milliseconds", cluster: "log.retention.ms=700", set: "log.retention.hours=0", want: harmless},
		{name: "reset", cluster: "log.retention.ms=700", beneath: "log.retention.ms=400", set: "log.retention.ms", want: olderThan(400)},
		{name: "reset to what is not known", cluster: "log.retention.ms=700", set: "log.retention.ms", want: olderThan(0)},
		{name: "reset onto hours that are cut", cluster: "log.retention.ms=-1", beneath: "log.retention.ms=7200000", set: "log.retention.ms log.retention.hours=1", want: olderThan(3_600_000)},
		{name: "policy", set: "log.cleanup.policy=compact", want: everything},
		{name: "policy, overridden", set: "log.cleanup.policy=compact", topic: "cleanup.policy=delete", want: harmless},
		{name: "tombstones", set: "log.cleaner.delete.retention.ms=1", topic: "cleanup.policy=compact", want: everything},
		{name: "no topic's setting", set: "remote.log.storage.system.enable=false", want: everything},
	} {
		defaults := asTopicSettings(guarded(live(c.cluster, c.beneath), c.set))
		if got := inherit(defaults, "orders", live(c.topic, stock), values(c.topicSet)).cut; got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

// The model is Kafka's: whole segments go from the front, while the rest is still large enough or the newest message too old.
func TestLossIsAnUpperBound(t *testing.T) {
	type message struct{ age, size int64 }
	random := rand.New(rand.NewPCG(17, 17))
	for range 5000 {
		c := []cut{olderThan(random.Int64N(100)), {age: unlimited, size: random.Int64N(400)}, {age: random.Int64N(100), size: random.Int64N(400)}}[random.IntN(3)]
		p, kept := partition{start: 50, local: 50, end: 50}, position{offset: -1}
		segments := make([][]message, random.IntN(6))
		for i := range segments {
			for range 1 + random.IntN(4) {
				m := message{random.Int64N(100), 1 + random.Int64N(60)}
				if m.age <= c.age && kept.offset < 0 {
					kept.offset = p.end
				}
				segments[i], p.end, p.size = append(segments[i], m), p.end+1, p.size+m.size
			}
		}
		if random.IntN(5) == 0 {
			kept.offset = -1 // as after compaction
		}
		var messages, bytes int64
		for _, segment := range segments {
			var size int64
			for _, m := range segment {
				size += m.size
			}
			if p.size-bytes-size < c.size && slices.ContainsFunc(segment, func(m message) bool { return m.age <= c.age }) {
				break
			}
			messages, bytes = messages+int64(len(segment)), bytes+size
		}
		l := &log{partitions: []partition{p}}
		got := l.loss(&question{cut: c, reach: l.reach(c, []position{kept})})
		if *got.Messages < messages || *got.Bytes < bytes || *got.Messages > p.end-p.start || *got.Bytes > p.size {
			t.Fatalf("%+v of %v loses %d messages and %d bytes, and the bounds are %d and %d", c, segments, messages, bytes, *got.Messages, *got.Bytes)
		}
	}
}

func TestTieredStorageHidesSizes(t *testing.T) {
	l := &log{partitions: []partition{{start: 10, local: 70, end: 100, size: 5}}}
	for c, want := range map[cut]int64{{remote: true, age: unlimited, size: unlimited}: 60, {age: unlimited, size: 1000}: 90} {
		got := l.loss(&question{cut: c, reach: l.reach(c, nil)})
		if *got.Messages != want || got.Bytes != nil || !strings.Contains(got.Unknown, "tiered storage") {
			t.Errorf("%+v: got %d messages and %+v, want %d", c, *got.Messages, got, want)
		}
	}
}

func TestPartitionsStopped(t *testing.T) {
	for _, c := range []struct {
		name                            string
		replicas, inSync, least, factor int
		capped                          bool
		want                            int
	}{
		{name: "enough in sync", replicas: 3, inSync: 2, least: 2},
		{name: "one is behind", replicas: 3, inSync: 2, least: 3, capped: true, want: 1},
		{name: "above the replicas, since Kafka 3.7", replicas: 1, inSync: 1, least: 2, capped: true},
		{name: "above the replicas, before it", replicas: 1, inSync: 1, least: 2, want: 1},
		{name: "above the replicas, and one is behind", replicas: 2, inSync: 1, least: 3, capped: true, want: 1},
		{name: "with new replicas", replicas: 1, inSync: 1, least: 2, factor: 3},
		{name: "with too few new replicas", replicas: 2, inSync: 1, least: 3, factor: 3, capped: true, want: 1},
	} {
		l := &log{partitions: []partition{{replicas: make([]int32, c.replicas), inSync: c.inSync}}}
		if got := l.stopped(c.least, c.factor, c.capped); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
