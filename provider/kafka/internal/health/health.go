// Package health tells whether partitions are in sync, and which could not spare a broker. It only reads.
package health

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider/kafka/internal/topic"
	"topicsync/provider/kafka/internal/wire"
)

// Partitions is one broker's view of where every partition lives.
type Partitions struct {
	cluster *wire.Cluster
	address string
	topics  []kmsg.MetadataResponseTopic
	// Absent lists, in order, the brokers that belong to the cluster and do not answer.
	Absent []int32
}

// Read asks the broker at one address.
func Read(ctx context.Context, c *wire.Cluster, address string) (*Partitions, error) {
	topics, err := c.At(address).Metadata(ctx, nil)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(topics, func(a, b kmsg.MetadataResponseTopic) int {
		return strings.Compare(wire.Text(a.Topic), wire.Text(b.Topic))
	})
	members, err := readMembers(ctx, c, address)
	if err != nil {
		return nil, err
	}
	for _, t := range topics {
		for _, partition := range t.Partitions {
			for _, id := range partition.Replicas {
				members[id] = true
			}
		}
	}
	for _, b := range c.Reachable {
		delete(members, b.ID)
	}
	return &Partitions{cluster: c, address: address, topics: topics, Absent: slices.Sorted(maps.Keys(members))}, nil
}

// readMembers includes stopped brokers where the cluster will name them, as Kafka does from 4.0.
func readMembers(ctx context.Context, c *wire.Cluster, address string) (map[int32]bool, error) {
	members := map[int32]bool{}
	for _, b := range c.Brokers {
		members[b.ID] = true
	}
	const fencedVersion = 2
	if !c.Supports(kmsg.DescribeCluster, fencedVersion) {
		return members, nil
	}
	request := kmsg.NewPtrDescribeClusterRequest()
	request.IncludeFencedBrokers = true
	response, err := wire.Ask[*kmsg.DescribeClusterResponse](ctx, c.At(address), request)
	if err != nil {
		return nil, err
	}
	for _, b := range response.Brokers {
		members[b.NodeID] = true
	}
	return members, wire.BrokerError(response.ErrorCode, response.ErrorMessage)
}

// InSync names a replica that is behind, among those on the chosen brokers.
func (s *Partitions) InSync(chosen func(id int32) bool) error {
	for _, t := range s.topics {
		if t.ErrorCode != 0 {
			return fmt.Errorf("topic %s cannot be read: %w", wire.Text(t.Topic), wire.BrokerError(t.ErrorCode, nil))
		}
		for _, p := range t.Partitions {
			for _, id := range p.Replicas {
				if chosen(id) && (p.Leader < 0 || !slices.Contains(p.ISR, id)) {
					return fmt.Errorf("partition %d of %s is not in sync on broker %d", p.Partition, wire.Text(t.Topic), id)
				}
			}
		}
	}
	return nil
}

// Hazard names a partition that cannot spare one of these brokers even with every replica in sync.
func (s *Partitions) Hazard(ctx context.Context, restarting []int32) (string, error) {
	names := make([]string, len(s.topics))
	for i, t := range s.topics {
		names[i] = wire.Text(t.Topic)
	}
	described, err := topic.ReadFrom(ctx, s.cluster, s.address, names)
	if err != nil {
		return "", err
	}
	for _, t := range s.topics {
		name := wire.Text(t.Topic)
		if reason := described[name].Unreadable; reason != "" {
			return fmt.Sprintf("a restart cannot be shown to be safe for topic %s: %s.", name, reason), nil
		}
		least, _ := strconv.Atoi(described[name].InEffect(wire.MinInSync).Text)
		for _, p := range t.Partitions {
			i := slices.IndexFunc(restarting, func(id int32) bool { return slices.Contains(p.Replicas, id) })
			switch left := len(p.Replicas) - 1; {
			case i >= 0 && left == 0:
				return fmt.Sprintf("restarting broker %d would take partition %d of %s offline. Give that topic more replicas.", restarting[i], p.Partition, name), nil
			case i >= 0 && left < least:
				return fmt.Sprintf("restarting broker %d would take partition %d of %s below its min.insync.replicas of %d. Give that topic more replicas, or a lower minimum.",
					restarting[i], p.Partition, name, least), nil
			}
		}
	}
	return "", nil
}
