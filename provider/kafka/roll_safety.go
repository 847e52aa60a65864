package kafka

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/reconcile/resource"
)

// replicaState is one broker's view of where every partition lives.
type replicaState struct {
	*cluster
	address string
	topics  []kmsg.MetadataResponseTopic
	// absent lists, in order, the brokers that belong to the cluster and do not answer.
	absent []int32
}

func (c *cluster) replicaState(ctx context.Context, address string) (*replicaState, error) {
	topics, err := c.metadata(ctx, line{address: address}, nil)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(topics, func(a, b kmsg.MetadataResponseTopic) int { return strings.Compare(text(a.Topic), text(b.Topic)) })
	members, err := c.members(ctx, address)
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
	for _, b := range c.reachable {
		delete(members, b.id)
	}
	s := &replicaState{cluster: c, address: address, topics: topics}
	for id := range members {
		s.absent = append(s.absent, id)
	}
	slices.Sort(s.absent)
	return s, nil
}

// members includes stopped brokers where the cluster will name them, as Kafka does from 4.0.
func (c *cluster) members(ctx context.Context, address string) (map[int32]bool, error) {
	members := map[int32]bool{}
	for _, b := range c.brokers {
		members[b.id] = true
	}
	const fencedVersion = 2
	if !c.supports(kmsg.DescribeCluster, fencedVersion) {
		return members, nil
	}
	request := kmsg.NewPtrDescribeClusterRequest()
	request.IncludeFencedBrokers = true
	response, err := ask[*kmsg.DescribeClusterResponse](ctx, c.pool, line{address: address}, request)
	if err != nil {
		return nil, err
	}
	for _, b := range response.Brokers {
		members[b.NodeID] = true
	}
	return members, brokerError(response.ErrorCode, response.ErrorMessage)
}

// inSync names a replica that is behind, among those on the chosen brokers.
func (s *replicaState) inSync(chosen func(id int32) bool) error {
	for _, t := range s.topics {
		if t.ErrorCode != 0 {
			return fmt.Errorf("topic %s cannot be read: %w", text(t.Topic), brokerError(t.ErrorCode, nil))
		}
		for _, p := range t.Partitions {
			for _, id := range p.Replicas {
				if chosen(id) && (p.Leader < 0 || !slices.Contains(p.ISR, id)) {
					return fmt.Errorf("partition %d of %s is not in sync on broker %d", p.Partition, text(t.Topic), id)
				}
			}
		}
	}
	return nil
}

// hazard names a partition that cannot spare one of these brokers even with every replica in sync.
func (s *replicaState) hazard(ctx context.Context, restarting []view) (string, error) {
	names := make([]string, len(s.topics))
	for i, t := range s.topics {
		names[i] = text(t.Topic)
	}
	described, err := (&describer{cluster: s.cluster}).readFrom(ctx, s.address, names, nil)
	if err != nil {
		return "", err
	}
	for _, t := range s.topics {
		name := text(t.Topic)
		if reason := described[name].Unreadable; reason != "" {
			return fmt.Sprintf("a restart cannot be shown to be safe for topic %s: %s.", name, reason), nil
		}
		least, _ := strconv.Atoi(described[name].InEffect(minInSync).Text)
		for _, p := range t.Partitions {
			i := slices.IndexFunc(restarting, func(v view) bool { return slices.Contains(p.Replicas, v.id) })
			switch left := len(p.Replicas) - 1; {
			case i >= 0 && left == 0:
				return fmt.Sprintf("restarting broker %d would take partition %d of %s offline. Give that topic more replicas.", restarting[i].id, p.Partition, name), nil
			case i >= 0 && left < least:
				return fmt.Sprintf("restarting broker %d would take partition %d of %s below its min.insync.replicas of %d. Give that topic more replicas, or a lower minimum.",
					restarting[i].id, p.Partition, name, least), nil
			}
		}
	}
	return "", nil
}

// assessRoll tells the plan of brokers that are away, and of a roll that could not finish safely.
func (k brokerConfigs) assessRoll(ctx context.Context, c *cluster, s *clusterSettings, declared resource.Fields) {
	rolled := resource.Fields{}
	for field := range s.restart {
		if s.Fixed[field] == "" && !s.holds(field, declared.Get(field)) {
			rolled[field] = declared[field]
		}
	}
	var hazard string
	state, err := c.replicaState(ctx, s.views[0].address)
	if err == nil && len(rolled) > 0 && len(state.absent)+len(s.silent) == 0 {
		hazard, err = state.hazard(ctx, slices.DeleteFunc(slices.Clone(s.views), func(v view) bool { return v.has(rolled) }))
	}
	if err != nil {
		for field := range s.restart {
			delete(s.Fields, field)
			note(&s.Frozen, field, err.Error())
		}
		return
	}
	s.freezeWithout(state.absent)
	for field := range rolled {
		if hazard != "" {
			note(&s.Fixed, field, hazard)
		} else {
			note(&s.Upheaval, field, "This restarts the brokers, one at a time.")
		}
	}
}
