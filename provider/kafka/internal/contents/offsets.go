package contents

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
)

// manyGroupsVersion is the first OffsetFetch to take more than one group.
const manyGroupsVersion = 8

// readOffsets asks for all of each group's, which is far less to send than every topic for every group.
func (c coordinator) readOffsets(ctx context.Context, all []*group) {
	size := 1
	if c.Supports(kmsg.OffsetFetch, manyGroupsVersion) {
		size = max(1, len(all))
	}
	for some := range slices.Chunk(all, size) {
		if b, names := batchOf(some, func(g *group) bool { return g.sort != share }); names != nil {
			b.fail(c.fetchOffsets(ctx, b, names))
		}
	}
	// To OffsetFetch, a share group looks as if it read nothing.
	if b, names := batchOf(all, func(g *group) bool { return g.sort == share }); names != nil {
		b.fail(c.fetchShareOffsets(ctx, b, names))
	}
}

func (b batch) fail(err error) {
	for _, g := range b {
		g.err = cmp.Or(err, errLeftOut)
	}
}

func (c coordinator) fetchOffsets(ctx context.Context, b batch, names []string) error {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = names[0]
	for _, name := range names {
		request.Groups = append(request.Groups, kmsg.OffsetFetchRequestGroup{Group: name, MemberEpoch: -1})
	}
	response, err := askBroker[*kmsg.OffsetFetchResponse](ctx, c.reader, c.broker, request)
	if err != nil {
		return err
	}
	if response.Version < manyGroupsVersion {
		g := b.take(names[0])
		g.err = groupError(response.ErrorCode)
		for _, t := range response.Topics {
			for _, p := range t.Partitions {
				c.note(g, t.Topic, p.Partition, p.Offset, p.ErrorCode)
			}
		}
	}
	for _, answer := range response.Groups {
		g := b.take(answer.Group)
		g.err = groupError(answer.ErrorCode)
		for _, t := range answer.Topics {
			for _, p := range t.Partitions {
				c.note(g, cmp.Or(t.Topic, c.names[t.TopicID]), p.Partition, p.Offset, p.ErrorCode)
			}
		}
	}
	return nil
}

func (c coordinator) fetchShareOffsets(ctx context.Context, b batch, names []string) error {
	request := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, name := range names {
		request.Groups = append(request.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: name})
	}
	response, err := askBroker[*kmsg.DescribeShareGroupOffsetsResponse](ctx, c.reader, c.broker, request)
	if err != nil {
		return err
	}
	for _, answer := range response.Groups {
		g := b.take(answer.GroupID)
		g.err = groupError(answer.ErrorCode)
		for _, t := range answer.Topics {
			for _, p := range t.Partitions {
				c.note(g, t.Topic, p.Partition, max(0, p.StartOffset), p.ErrorCode)
			}
		}
	}
	return nil
}

// note keeps a group's position, if the topic is one that was asked about.
func (c coordinator) note(g *group, topic string, partition int32, offset int64, code int16) {
	g.commits = g.commits || offset >= 0 && code == 0
	switch {
	case c.logs[topic] == nil, code == kerr.UnknownTopicOrPartition.Code:
	case code != 0:
		g.err = wire.BrokerError(code, nil)
	case offset >= 0:
		g.offsetsIn(topic)[partition] = offset
	}
}

// offsetsIn makes the group one of the topic's.
func (g *group) offsetsIn(topic string) map[int32]int64 {
	if g.offsets[topic] == nil {
		g.offsets[topic] = map[int32]int64{}
	}
	return g.offsets[topic]
}
