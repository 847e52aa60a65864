package kafka

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

const fourDays = retention + "=345600000"

// withOrders has three partitions, in each of which three messages of five are past four days. The last is out of order.
func withOrders(t *testing.T, service kafkatest.Service) *stocked {
	s := newStocked(t, service)
	s.add("orders", 3, nil, 6*day, 6*day, 5*day, day, 5*day)
	s.join("billing", fakeGroup{sort: "classic", read: map[string]int64{"orders": 1}, takes: "orders"})
	return s
}

// ordersCut is the impact of fourDays on it.
func (s *stocked) ordersCut() *impact.Impact {
	return &impact.Impact{
		Messages: new(int64(9)), Bytes: new(int64(15 * messageSize)), LastWrite: s.now.Add(-day),
		Groups: []impact.Group{{Name: "billing", Unread: 6, Active: true}},
	}
}

func nothing() *impact.Impact { return &impact.Impact{Messages: new(int64), Bytes: new(int64)} }

func TestImpactNamesEachReaderThatIsBehind(t *testing.T) {
	s := withOrders(t, kafkatest.Apache())
	s.add("other", 1, nil)
	s.join("caught-up", fakeGroup{sort: "classic", read: map[string]int64{"orders": 5}, takes: "orders"})
	s.join("console-1", fakeGroup{sort: "classic", takes: "orders"})
	s.join("moved-on", fakeGroup{sort: "classic", read: map[string]int64{"orders": 2}, takes: "other"})
	s.join("never-commits", fakeGroup{sort: "classic", takes: "orders"})
	s.join("overtaken", fakeGroup{sort: "consumer", read: map[string]int64{"orders": -500}})

	cut := s.ordersCut()
	cut.Groups = append(cut.Groups, impact.Group{Name: "moved-on", Unread: 3}, impact.Group{Name: "never-commits", Unread: 9, Active: true}, impact.Group{Name: "overtaken", Unread: 9})
	deletion := s.ordersCut()
	deletion.Messages, deletion.Groups = new(int64(15)), []impact.Group{
		{Name: "billing", Unread: 12, Active: true}, {Name: "caught-up", Active: true}, {Name: "moved-on", Unread: 9},
		{Name: "never-commits", Unread: 15, Active: true}, {Name: "overtaken", Unread: 15},
	}
	s.equal(s.assess(s.stake("orders", fourDays), s.stake("orders", retention+"=600000000"), s.stake("orders", "exists=false")), []*impact.Impact{cut, nothing(), deletion})
}

func TestImpactOfASizeCutLeavesTheLimit(t *testing.T) {
	s := withOrders(t, kafkatest.Apache())
	want := s.ordersCut()
	want.Messages, want.Bytes, want.Groups[0].Unread = new(int64(15)), new(int64(3*200)), 12
	s.equal(s.assess(s.stake("orders", "config.retention.bytes=300"), s.stake("orders", "config.retention.bytes=500")), []*impact.Impact{want, nothing()})
}

func TestChangesWithNothingToCountAskNothing(t *testing.T) {
	s := withOrders(t, kafkatest.Apache())
	s.add("prices", 6, map[string]string{"cleanup.policy": "compact"}, 6*day)
	stakes := []provider.Stake{
		{Change: s.plan("orders", retention+"=-1", minInSync+"=1", factorField)},
		{Change: creating("new", "partitions=3", factorField+"=3")},
		{Change: provider.Change{Key: resource.Key{Kind: resource.Principal.Name, Name: "User:a"}, Set: values("exists=false")}},
		{Change: provider.Change{Key: resource.Key{Kind: resource.BrokerConfig.Name}, Set: values("config.num.io.threads=9")}},
		s.stake("prices", fourDays),
		s.stake("prices", "partitions=12"),
	}
	s.requests()
	s.equal(s.assess(stakes...), []*impact.Impact{nil, nil, nil, nil, nothing(), {KeysMoved: 0.5, Compacted: true}})
	s.equal(s.requests(), map[kmsg.Key]int{})
}

func TestImpactOnReplicas(t *testing.T) {
	s := withOrders(t, kafkatest.Apache())
	s.Create("safe", 4, 3, nil)
	editing(s, func(r *kmsg.MetadataResponse) {
		for _, t := range r.Topics {
			if *t.Topic == "safe" {
				t.Partitions[0].ISR = t.Partitions[0].ISR[:2]
			}
		}
	})
	s.equal(s.assess(s.stake("orders", factorField+"=3", minInSync+"=2"), s.stake("orders", minInSync+"=2"), s.stake("safe", minInSync+"=3"), s.stake("safe", minInSync+"=2")),
		[]*impact.Impact{{BytesToCopy: new(int64(2 * 15 * messageSize))}, nil, {PartitionsStopped: 1}, nil})
}

func TestATopicThatCannotBeReadSpoilsNoOther(t *testing.T) {
	s := withOrders(t, kafkatest.Apache())
	s.add("broken", 2, nil, 6*day)
	stakes := []provider.Stake{s.stake("broken", fourDays), s.stake("orders", fourDays)}
	check := func(words string) {
		t.Helper()
		found := s.assess(stakes...)
		s.says(found[0].Unknown, words)
		s.equal(found, []*impact.Impact{{Unknown: found[0].Unknown, Uncertain: true}, s.ordersCut()})
	}
	editing(s, func(r *kmsg.ListOffsetsResponse) {
		for _, t := range r.Topics {
			if t.Topic == "broken" {
				t.Partitions[0].ErrorCode = kerr.TopicAuthorizationFailed.Code
			}
		}
	})
	check("Grant Describe on the topic")
	editing(s, func(r *kmsg.MetadataResponse) {
		for _, t := range r.Topics {
			if *t.Topic == "broken" {
				t.Partitions[0].Leader = -1
			}
		}
	})
	check("partition 1 has no leader")
	s.Stop()
	found := s.assess(stakes[0])[0]
	s.says(found.Unknown, "no broker answered")
	s.equal(found, &impact.Impact{Unknown: found.Unknown, Uncertain: true})
}

func TestGroupsThatCannotBeSeenAreNeverNone(t *testing.T) {
	for words, hide := range map[string]func(*stocked){
		"grant Describe on the cluster": func(s *stocked) {
			editing(s, func(r *kmsg.DescribeClusterResponse) { r.ClusterAuthorizedOperations = 0 })
		},
		"grant Describe on group billing": func(s *stocked) {
			editing(s, func(r *kmsg.OffsetFetchResponse) { r.Groups[0].ErrorCode = kerr.GroupAuthorizationFailed.Code })
		},
		"group billing: the broker's answer left it out": func(s *stocked) {
			editing(s, func(r *kmsg.OffsetFetchResponse) { r.Groups = nil })
		},
		"COORDINATOR_LOAD_IN_PROGRESS": func(s *stocked) {
			editing(s, func(r *kmsg.ListGroupsResponse) { r.ErrorCode = kerr.CoordinatorLoadInProgress.Code })
		},
		"__consumer_offsets has no leader": func(s *stocked) {
			s.Create("__consumer_offsets", 1, 1, nil)
			editing(s, func(r *kmsg.MetadataResponse) {
				if len(r.Topics) == 1 && *r.Topics[0].Topic == "__consumer_offsets" {
					r.Topics[0].Partitions[0].Leader = -1
				}
			})
		},
		"group starting has no offsets to show what it reads, and it is rebalancing": func(s *stocked) {
			s.join("starting", fakeGroup{sort: "classic", takes: "orders"})
			editing(s, func(r *kmsg.DescribeGroupsResponse) {
				for _, g := range r.Groups {
					g.Members[0].ProtocolMetadata = nil
				}
			})
		},
	} {
		s := withOrders(t, kafkatest.Apache())
		hide(s)
		found, use := s.assess(s.stake("orders", fourDays))[0], s.p.Survey(t.Context(), []resource.Key{topicKey("orders")}, nil)[0]
		s.says(found.Unknown, "cannot see consumer groups: ")
		s.says(found.Unknown, words)
		s.equal([]any{found.Uncertain, *found.Messages, use.Unknown}, []any{true, int64(9), found.Unknown})
	}
}

func TestALookupThatFindsNothingCountsEverything(t *testing.T) {
	s := withOrders(t, kafkatest.Apache())
	editing(s, func(r *kmsg.ListOffsetsResponse) {
		if p := &r.Topics[0].Partitions[0]; p.Timestamp > 0 && p.Partition == 0 {
			p.Offset, p.Timestamp = -1, -1
		}
	})
	want := s.ordersCut()
	want.Messages, want.Groups[0].Unread = new(int64(11)), 8
	want.LastWrite, want.Unknown = time.Time{}, "cannot see the last write: the broker finds no newest message"
	s.equal(s.assess(s.stake("orders", fourDays))[0], want)
}

func TestImpactOnABrokerWithOlderRequests(t *testing.T) {
	s := withOrders(t, kafkatest.Redpanda())
	s.Set("orders", "redpanda.remote.read", "false")
	s.Set("orders", "redpanda.remote.write", "false")
	s.join("reports", fakeGroup{read: map[string]int64{"orders": 2}})
	want := s.ordersCut()
	want.Groups = append(want.Groups, impact.Group{Name: "reports", Unread: 3})
	want.LastWrite, want.Unknown = time.Time{}, "cannot see the last write: this broker has no lookup for it"
	s.equal(s.assess(s.stake("orders", fourDays), s.stake("orders", minInSync+"=3")), []*impact.Impact{want, nil})

	// It refuses to give sizes by giving none, and nothing else shows that its list of groups is whole.
	editing(s, func(r *kmsg.DescribeLogDirsResponse) { r.Dirs[0].Topics = nil })
	found := s.assess(s.stake("orders", "config.retention.bytes=9999"))[0]
	s.says(found.Unknown, "cannot see sizes: grant Describe on the cluster")
	s.says(found.Unknown, "cannot see consumer groups")
	s.equal([]any{*found.Messages, found.Bytes == nil, found.Uncertain}, []any{int64(15), true, true})
}

func TestImpactOfADefaultIsSummedOverItsHeirs(t *testing.T) {
	s := withOrders(t, kafkatest.Apache())
	s.add("audit", 1, nil, 6*day)
	s.add("fresh", 1, nil, 2*day)
	s.add("own", 1, map[string]string{"retention.ms": "604800000"}, 6*day)
	s.add("prices", 1, map[string]string{"cleanup.policy": "compact"}, 6*day)
	s.join("billing", fakeGroup{sort: "classic", read: map[string]int64{"orders": 1, "audit": 0, "own": 0}, takes: "orders"})
	const field = "config.log.retention.hours"
	stake := provider.Stake{Change: provider.Change{Key: resource.Key{Kind: resource.BrokerConfig.Name}, Set: values(field + "=96")}, Discarding: []string{field}}
	want := s.ordersCut()
	want.Messages, want.Bytes, want.Groups[0].Unread = new(int64(10)), new(int64(16*messageSize)), 7
	want.Topics = []impact.Topic{{Name: "orders", Messages: 9}, {Name: "audit", Messages: 1}}
	s.equal(s.assess(stake)[0], want)

	editing(s, func(r *kmsg.MetadataResponse) {
		r.Topics = slices.DeleteFunc(r.Topics, func(t kmsg.MetadataResponseTopic) bool { return *t.Topic == "fresh" })
	})
	want.Messages, want.Bytes, want.Uncertain = nil, nil, true
	want.Unknown = "cannot see 1 of the cluster's topics: grant Describe and DescribeConfigs on all of them"
	s.equal(s.assess(stake)[0], want)
}

func TestImpactOfManyTopicsTakesAFewRequests(t *testing.T) {
	s := newStocked(t, kafkatest.Apache())
	s.add("t0", 1, nil, 6*day)
	stakes := slices.Repeat([]provider.Stake{s.stake("t0", fourDays)}, 1000)
	for i := range stakes {
		stakes[i].Name = fmt.Sprint("t", i)
		s.add(stakes[i].Name, 1, nil, 6*day)
		if i < 200 {
			s.join(fmt.Sprint("g", i), fakeGroup{sort: "classic", read: map[string]int64{stakes[i].Name: 0}, takes: stakes[i].Name})
		}
	}
	s.requests()
	s.equal(s.assess(stakes...)[199].Groups, []impact.Group{{Name: "g199", Unread: 1, Active: true}})
	s.equal(s.requests(), map[kmsg.Key]int{
		kmsg.Metadata: 3, kmsg.ListOffsets: 4, kmsg.DescribeLogDirs: 1, kmsg.DescribeCluster: 1, kmsg.ListGroups: 3, kmsg.OffsetFetch: 1, kmsg.DescribeGroups: 1,
	})
}

func TestSurvey(t *testing.T) {
	for _, service := range []kafkatest.Service{kafkatest.Apache(), kafkatest.Redpanda()} {
		s := withOrders(t, service)
		s.add("emptied", 1, nil)
		s.add("purged", 1, map[string]string{"retention.ms": "-1"})
		s.add("ahead", 1, nil, day, -day)
		uses := s.p.Survey(t.Context(), []resource.Key{topicKey("orders"), topicKey("emptied"), topicKey("purged"), topicKey("ahead"), {Kind: resource.Principal.Name}}, nil)

		last := s.now.Add(-day)
		s.equal(uses[0], &impact.Use{LastWrite: last, IdleSince: last, Messages: new(int64(15)), Bytes: uses[0].Bytes, Groups: []impact.Group{{Name: "billing", Unread: 12, Active: true}}})
		if since := uses[1].IdleSince; since.Before(s.now.Add(-7*day)) || since.After(time.Now().Add(-7*day)) || uses[1].NeverWritten || !uses[1].LastWrite.IsZero() {
			t.Errorf("%s: an emptied topic is %+v, want it idle for as long as its retention", service.Name, uses[1])
		}
		s.equal(uses[2], &impact.Use{Messages: new(int64), Bytes: new(int64), Unknown: "its messages were deleted, and with them the time of the last write"})
		s.equal([]any{uses[3].IdleSince, uses[4] == nil}, []any{s.now.Add(day), true})
	}
}
