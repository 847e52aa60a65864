package kafka

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/reconcile/resource"
)

// topics serves the Topic kind.
type topics struct{ *Provider }

func topicKey(name string) resource.Key { return resource.Key{Kind: resource.Topic.Name, Name: name} }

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

// metadataRequest asks for the named topics, or for all of them if names is nil.
func metadataRequest(names []string) *kmsg.MetadataRequest {
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation = false
	if names != nil {
		request.Topics = make([]kmsg.MetadataRequestTopic, len(names))
	}
	for i := range names {
		request.Topics[i].Topic = &names[i]
	}
	return request
}

func (c *cluster) metadata(ctx context.Context, l line, names []string) ([]kmsg.MetadataResponseTopic, error) {
	response, err := ask[*kmsg.MetadataResponse](ctx, c.pool, l, metadataRequest(names))
	if err != nil {
		return nil, err
	}
	if id := text(response.ClusterID); id != c.id {
		return nil, replaced(l.address, c.id, id)
	}
	return response.Topics, nil
}

// layouts returns one broker's view of the named topics, or of all, without their fields.
func (c *cluster) layouts(ctx context.Context, l line, names []string) (map[string]topic, error) {
	described, err := c.metadata(ctx, l, names)
	if err != nil {
		return nil, err
	}
	found := make(map[string]topic, len(described))
	for _, name := range names {
		found[name] = unsettled("the broker's answer left it out")
	}
	for i := range described {
		found[text(described[i].Topic)] = layoutOf(&described[i])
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
		return unsettled(brokerError(described.ErrorCode, nil).Error())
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
