package contents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
)

// The types of group. Each has its own request, and to DescribeGroups the others look dead.
const classic, consumer, share, streams = "classic", "consumer", "share", "streams"

// readMembers finds the topics that each live group is reading.
func (c coordinator) readMembers(ctx context.Context, all []*group) {
	describers := map[string]func(context.Context, batch, []string) error{
		classic: c.describeClassic, consumer: c.describeConsumers, share: c.describeShares, streams: c.describeStreams,
	}
	for _, g := range all {
		if g.live && describers[g.sort] == nil {
			g.hidden = fmt.Errorf("its type, %s, is new to topicsync", g.sort)
		}
	}
	for sort, describe := range describers {
		if b, names := batchOf(all, func(g *group) bool { return g.sort == sort && g.live && g.err == nil }); names != nil {
			b.fail(describe(ctx, b, names))
		}
	}
}

// described takes in the outcome of describing a group.
func (b batch) described(name string, code int16) *group {
	g := b.take(name)
	switch code {
	case kerr.TopicAuthorizationFailed.Code:
		g.hidden = errors.New("some of its topics are hidden. Grant Describe on them, or list it in ignoreGroups")
	case kerr.GroupIDNotFound.Code:
		g.hidden = errors.New("it has just gone or changed its type")
	default:
		g.err = wire.BrokerError(code, nil)
	}
	return g
}

func (c coordinator) reads(g *group, topics ...string) {
	for _, topic := range topics {
		if c.logs[topic] != nil {
			g.reading[topic] = true
			g.offsetsIn(topic)
		}
	}
}

func (c coordinator) describeClassic(ctx context.Context, b batch, names []string) error {
	response, err := askBroker[*kmsg.DescribeGroupsResponse](ctx, c.reader, c.broker, &kmsg.DescribeGroupsRequest{Groups: names})
	if err != nil {
		return err
	}
	for _, answer := range response.Groups {
		g := b.described(answer.Group, answer.ErrorCode)
		for _, member := range answer.Members {
			// An assignment is empty during a rebalance, and a subscription's first fields are the same in every version.
			var subscription kmsg.ConsumerMemberMetadata
			_ = subscription.ReadFrom(member.ProtocolMetadata)
			if c.reads(g, subscription.Topics...); subscription.Topics == nil {
				g.hidden = errors.New("it is rebalancing")
			}
		}
		if len(answer.Members) > 0 && !strings.EqualFold(answer.ProtocolType, consumer) {
			g.hidden = fmt.Errorf("its protocol is %s. List it in ignoreGroups if it reads nothing", answer.ProtocolType)
		}
	}
	return nil
}

func (c coordinator) describeConsumers(ctx context.Context, b batch, names []string) error {
	response, err := askBroker[*kmsg.ConsumerGroupDescribeResponse](ctx, c.reader, c.broker, &kmsg.ConsumerGroupDescribeRequest{Groups: names})
	if err != nil {
		return err
	}
	for _, answer := range response.Groups {
		g := b.described(answer.Group, answer.ErrorCode)
		for _, member := range answer.Members {
			c.reads(g, member.SubscribedTopics...)
			for _, t := range member.TargetAssignment.TopicPartitions { // a pattern shows only in what it is given
				c.reads(g, cmp.Or(t.Topic, c.names[t.TopicID]))
			}
		}
	}
	return nil
}

func (c coordinator) describeShares(ctx context.Context, b batch, names []string) error {
	response, err := askBroker[*kmsg.ShareGroupDescribeResponse](ctx, c.reader, c.broker, &kmsg.ShareGroupDescribeRequest{GroupIDs: names})
	if err != nil {
		return err
	}
	for _, answer := range response.Groups {
		g := b.described(answer.GroupID, answer.ErrorCode)
		for _, member := range answer.Members {
			c.reads(g, member.SubscribedTopicNames...)
		}
	}
	return nil
}

func (c coordinator) describeStreams(ctx context.Context, b batch, names []string) error {
	response, err := askBroker[*kmsg.StreamsGroupDescribeResponse](ctx, c.reader, c.broker, &kmsg.StreamsGroupDescribeRequest{Groups: names})
	if err != nil {
		return err
	}
	for _, answer := range response.Groups {
		g := b.described(answer.Group, answer.ErrorCode)
		if answer.Topology == nil || answer.Topology.Subtopologies == nil {
			g.hidden = cmp.Or(g.hidden, errors.New("it is not ready"))
			continue
		}
		for _, part := range answer.Topology.Subtopologies {
			c.reads(g, part.SourceTopics...)
			for _, t := range part.RepartitionSourceTopics {
				c.reads(g, t.Topic)
			}
		}
	}
	return nil
}
