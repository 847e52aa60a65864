package kafka

import (
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

const (
	day         = 24 * time.Hour
	messageSize = 100
	// firstOffset is where every log starts, so that no count can pass for an offset.
	firstOffset = 1000
)

// stocked is a rig whose topics hold messages and have groups, all of which broker 0 coordinates.
type stocked struct {
	rig
	now time.Time

	mu     sync.Mutex
	stamps map[string][]time.Time // the same in each partition
	ids    map[string][16]byte
	groups map[string]fakeGroup
	asked  map[kmsg.Key]int
	// edit changes each answer.
	edit func(kmsg.Request, kmsg.Response)
}

type fakeGroup struct {
	sort string
	// read counts the messages that it has committed in each partition of a topic, and takes names its members' topic.
	read  map[string]int64
	takes string
}

func newStocked(t *testing.T, service kafkatest.Service) *stocked {
	s := &stocked{
		rig: newRig(t, service), now: time.Now().UTC().Truncate(time.Millisecond),
		stamps: map[string][]time.Time{}, ids: map[string][16]byte{}, groups: map[string]fakeGroup{}, asked: map[kmsg.Key]int{},
	}
	s.Intercept(func(broker int32, request kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.asked[kmsg.Key(request.Key())]++
		response := serve()
		if response == nil {
			response = request.ResponseKind()
		}
		if s.fill(broker, request, response); s.edit != nil {
			s.edit(request, response)
		}
		return response, nil
	})
	return s
}

func (s *stocked) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// add creates a topic with one replica, and messages of those ages in each partition.
func (s *stocked) add(name string, partitions int, settings map[string]string, ages ...time.Duration) {
	s.Create(name, partitions, 1, settings)
	s.locked(func() {
		s.stamps[name] = []time.Time{}
		for _, age := range ages {
			s.stamps[name] = append(s.stamps[name], s.now.Add(-age))
		}
	})
}

func (s *stocked) join(name string, g fakeGroup) { s.locked(func() { s.groups[name] = g }) }

// editing changes every answer of one type from now on.
func editing[R kmsg.Response](s *stocked, edit func(R)) {
	s.locked(func() {
		s.edit = func(_ kmsg.Request, response kmsg.Response) {
			if typed, ok := response.(R); ok {
				edit(typed)
			}
		}
	})
}

// requests returns those since the last call.
func (s *stocked) requests() (asked map[kmsg.Key]int) {
	s.locked(func() { asked, s.asked = s.asked, map[kmsg.Key]int{} })
	return asked
}

// stake marks the fields as the data guard would.
func (s *stocked) stake(name string, assignments ...string) provider.Stake {
	stake := provider.Stake{Change: s.plan(name, assignments...)}
	for field := range stake.Set {
		if field == resource.Exists || resource.Topic.Field(field).Discards != nil {
			stake.Discarding = append(stake.Discarding, field)
		}
	}
	return stake
}

// assess checks the date of each answer, and clears it.
func (s *stocked) assess(stakes ...provider.Stake) []*impact.Impact {
	s.Helper()
	found := s.p.Assess(s.Context(), stakes, []string{"console-*"})
	for _, i := range found {
		if i != nil && i.AsOf.Before(s.now) {
			s.Errorf("%+v is not dated", i)
		} else if i != nil {
			i.AsOf = time.Time{}
		}
	}
	return found
}

func (s *stocked) fill(broker int32, request kmsg.Request, response kmsg.Response) {
	switch r := response.(type) {
	case *kmsg.MetadataResponse:
		for _, t := range r.Topics {
			s.ids[*t.Topic] = t.TopicID
		}
	case *kmsg.DescribeClusterResponse:
		r.ClusterAuthorizedOperations = 1 << kmsg.ACLOperationDescribe
	case *kmsg.ListOffsetsResponse:
		for _, t := range request.(*kmsg.ListOffsetsRequest).Topics {
			answer := kmsg.ListOffsetsResponseTopic{Topic: t.Topic}
			for _, p := range t.Partitions {
				found := s.lookUp(t.Topic, p.Timestamp, r.Version)
				if found.Partition = p.Partition; p.Partition%3 != broker {
					found.ErrorCode = kerr.NotLeaderForPartition.Code
				}
				answer.Partitions = append(answer.Partitions, found)
			}
			r.Topics = append(r.Topics, answer)
		}
	case *kmsg.DescribeLogDirsResponse:
		r.Dirs = make([]kmsg.DescribeLogDirsResponseDir, 1)
		for name, stamps := range s.stamps {
			sizes := kmsg.DescribeLogDirsResponseDirTopic{Topic: name}
			for i := range s.Topic(name).Replicas {
				sizes.Partitions = append(sizes.Partitions, kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: int32(i), Size: int64(messageSize * len(stamps))})
			}
			r.Dirs[0].Topics = append(r.Dirs[0].Topics, sizes)
		}
	case *kmsg.ListGroupsResponse:
		for name, g := range s.groups {
			if broker == 0 {
				state := map[bool]string{true: "Empty", false: "Stable"}[g.takes == ""]
				r.Groups = append(r.Groups, kmsg.ListGroupsResponseGroup{Group: name, GroupType: g.sort, GroupState: state})
			}
		}
	case *kmsg.OffsetFetchResponse:
		s.fillOffsets(request.(*kmsg.OffsetFetchRequest), r)
	case *kmsg.DescribeGroupsResponse:
		for _, name := range request.(*kmsg.DescribeGroupsRequest).Groups {
			answer := kmsg.DescribeGroupsResponseGroup{Group: name, State: "Dead"}
			if g := s.groups[name]; g.sort == "classic" {
				subscription := kmsg.ConsumerMemberMetadata{Topics: []string{g.takes}}
				answer.ProtocolType, answer.Members = "consumer", []kmsg.DescribeGroupsResponseGroupMember{{ProtocolMetadata: subscription.AppendTo(nil)}}
			}
			r.Groups = append(r.Groups, answer)
		}
	}
}

// lookUp takes -3 for a time, as an old broker does.
func (s *stocked) lookUp(topic string, at int64, version int16) kmsg.ListOffsetsResponseTopicPartition {
	stamps, found := s.stamps[topic], kmsg.NewListOffsetsResponseTopicPartition()
	switch {
	case at == -2:
		found.Offset = firstOffset
	case at == -1:
		found.Offset = firstOffset + int64(len(stamps))
	case at == -3 && version >= 7 && len(stamps) > 0:
		at = slices.MaxFunc(stamps, time.Time.Compare).UnixMilli()
		fallthrough
	default:
		if i := slices.IndexFunc(stamps, func(stamp time.Time) bool { return stamp.UnixMilli() >= at }); i >= 0 {
			found.Offset, found.Timestamp = firstOffset+int64(i), stamps[i].UnixMilli()
		}
	}
	return found
}

func (s *stocked) fillOffsets(request *kmsg.OffsetFetchRequest, r *kmsg.OffsetFetchResponse) {
	for topic, read := range s.groups[request.Group].read {
		answer := kmsg.OffsetFetchResponseTopic{Topic: topic}
		for i := range s.Topic(topic).Replicas {
			answer.Partitions = append(answer.Partitions, kmsg.OffsetFetchResponseTopicPartition{Partition: int32(i), Offset: firstOffset + read})
		}
		r.Topics = append(r.Topics, answer)
	}
	for _, asked := range request.Groups {
		g, answer := s.groups[asked.Group], kmsg.OffsetFetchResponseGroup{Group: asked.Group}
		for _, topic := range slices.Sorted(maps.Keys(g.read)) {
			offsets := kmsg.OffsetFetchResponseGroupTopic{Topic: topic, TopicID: s.ids[topic]}
			for i := range s.Topic(topic).Replicas {
				offsets.Partitions = append(offsets.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{Partition: int32(i), Offset: firstOffset + g.read[topic]})
			}
			answer.Topics = append(answer.Topics, offsets)
		}
		r.Groups = append(r.Groups, answer)
	}
}
