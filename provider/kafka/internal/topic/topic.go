// Package topic reads and changes topics, and moves their replicas under a throttle.
package topic

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// Kind serves resource.Topic.
type Kind struct {
	// Throttle limits, in bytes a second, what each broker copies for a change of replication factor.
	Throttle int64

	listed    map[string]topic
	condition condition
}

// List asks one broker, and keeps the answer for a quick read.
func (k *Kind) List(ctx context.Context, c *wire.Cluster) ([]resource.Key, error) {
	described, err := c.At(c.Entry).Metadata(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("listing topics: %w", err)
	}
	k.listed, k.condition = make(map[string]topic, len(described)), condition{unhealthy: map[string]*ailment{}}
	keys := make([]resource.Key, 0, len(described))
	for i := range described {
		name, t := wire.Text(described[i].Topic), layoutOf(&described[i])
		if k.listed[name] = t; t.Found {
			k.condition.add(c, name, described[i].Partitions)
			keys = append(keys, resource.Key{Kind: resource.Topic.Name, Name: name})
		}
	}
	return keys, nil
}

// Listed reports whether List saw the topic.
func (k *Kind) Listed(name string) bool { return k.listed[name].Found }

// topic is a live topic, with what only the provider needs to know about it.
type topic struct {
	resource.Live
	partitions   int
	fewest, most int // replicas, over its partitions
	fewestInSync int
	offline      bool // some replica is on a stopped broker
	moving       bool
	throttled    bool // by us
	// unsettled says that it is unreadable for a reason that may pass in a moment.
	unsettled bool
}

func unreadable(reason string) topic { return topic{Live: resource.Live{Unreadable: reason}} }

func unsettled(reason string) topic {
	t := unreadable(reason)
	t.unsettled = true
	return t
}

// freeze copies the map, which other topics may share.
func (t *topic) freeze(reason string, fields ...string) {
	frozen := make(map[string]string, len(t.Frozen)+len(fields))
	maps.Copy(frozen, t.Frozen)
	for _, field := range fields {
		frozen[field] = reason
	}
	t.Frozen = frozen
}

// layouts returns one broker's view of the named topics, or of all, without their fields.
func layouts(ctx context.Context, conn wire.Conn, names []string) (map[string]topic, error) {
	described, err := conn.Metadata(ctx, names)
	if err != nil {
		return nil, err
	}
	found := make(map[string]topic, len(described))
	for _, name := range names {
		found[name] = unsettled("the broker's answer left it out")
	}
	for i := range described {
		found[wire.Text(described[i].Topic)] = layoutOf(&described[i])
	}
	return found, nil
}

func layoutOf(described *kmsg.MetadataResponseTopic) topic {
	switch described.ErrorCode {
	case 0:
	case kerr.UnknownTopicOrPartition.Code, kerr.InvalidTopicException.Code:
		return topic{}
	case kerr.TopicAuthorizationFailed.Code:
		return unreadable("not authorised to see it. Grant Describe and DescribeConfigs on the topic")
	default:
		return unsettled(wire.BrokerError(described.ErrorCode, nil).Error())
	}
	if len(described.Partitions) == 0 {
		return unsettled("the broker lists it with no partitions")
	}
	first := described.Partitions[0]
	t := topic{partitions: len(described.Partitions), fewest: len(first.Replicas), fewestInSync: len(first.ISR)}
	for i := range described.Partitions {
		partition := &described.Partitions[i]
		t.fewest, t.most = min(t.fewest, len(partition.Replicas)), max(t.most, len(partition.Replicas))
		t.fewestInSync = min(t.fewestInSync, len(partition.ISR))
		t.offline = t.offline || len(partition.OfflineReplicas) > 0
	}
	t.Found, t.ID = true, formatID(described.TopicID)
	return t
}

func (t topic) intrinsics() [2]pair {
	return [2]pair{{resource.Partitions, strconv.Itoa(t.partitions)}, {resource.ReplicationFactor, strconv.Itoa(t.fewest)}}
}

// formatID spells an ID as Kafka's own tools do.
func formatID(id [16]byte) string {
	if id == [16]byte{} {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(id[:])
}

func parseID(id string) ([16]byte, error) {
	raw, err := base64.RawURLEncoding.DecodeString(id)
	if err != nil || len(raw) != 16 {
		return [16]byte{}, fmt.Errorf("%q is not a topic ID", id)
	}
	return [16]byte(raw), nil
}
