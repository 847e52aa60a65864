package topic

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// condition is what a listing shows of partitions that are offline or short of replicas. It keeps nothing of a healthy topic.
type condition struct {
	partitions int // of all topics
	unhealthy  map[string]*ailment
}

type ailment struct {
	partitions, offline int
	// inSync counts the replicas that are in sync, for each partition that has a leader and lacks some.
	inSync []int
	// stopped says that a replica is on a stopped broker.
	stopped bool

	// A read of the topic tells these.
	minInSync int
	moving    bool
}

func (c *condition) add(cluster *wire.Cluster, name string, partitions []kmsg.MetadataResponseTopicPartition) {
	a := ailment{partitions: len(partitions)}
	for i := range partitions {
		a.count(cluster, &partitions[i])
	}
	if c.partitions += a.partitions; a.offline+len(a.inSync) > 0 {
		c.unhealthy[name] = new(a)
	}
}

func (a *ailment) count(c *wire.Cluster, p *kmsg.MetadataResponseTopicPartition) {
	inSync, led := len(p.ISR), p.Leader >= 0
	a.stopped = a.stopped || len(p.OfflineReplicas) > 0
	if c.Dialect.ByMajority {
		for _, id := range p.ISR {
			if !slices.ContainsFunc(c.Brokers, func(b wire.Broker) bool { return b.ID == id }) {
				inSync, a.stopped = inSync-1, true
			}
		}
		led = led && 2*inSync > len(p.Replicas)
	}
	switch {
	case !led:
		a.offline++
	case inSync > 0 && inSync < len(p.Replicas): // a service with no replicas of its own lists none as in sync
		a.inSync = append(a.inSync, inSync)
	}
}

func (c *condition) learn(read map[string]topic) {
	for name, a := range c.unhealthy {
		if t := read[name]; t.Found {
			a.minInSync, _ = strconv.Atoi(t.InEffect(minInSync).Text)
			a.moving = a.moving || t.moving
		}
	}
}

// states counts the partitions that have a leader and lack replicas. Those that a move is adding are not missed.
func (a *ailment) states() (belowMinimum, underReplicated int) {
	for _, inSync := range a.inSync {
		if inSync < a.minInSync {
			belowMinimum++
		} else if a.stopped || !a.moving {
			underReplicated++
		}
	}
	return belowMinimum, underReplicated
}

// Condition counts each of a topic's partitions once, by its worst state. The summary leaves
// out the minimum of in-sync replicas, which is known only for the topics that were read.
func (k *Kind) Condition() provider.Condition {
	all := provider.Condition{Unhealthy: map[resource.Key]provider.Ailment{}}
	offline, lacking := 0, 0
	for name, a := range k.condition.unhealthy {
		below, under := a.states()
		offline, lacking = offline+a.offline, lacking+below+under
		if text := describeStates(a.partitions, a.offline, below, under); text != "" {
			all.Unhealthy[resource.Key{Kind: resource.Topic.Name, Name: name}] = provider.Ailment{Text: text, Down: a.offline+below > 0}
		}
	}
	all.Summary = describeStates(k.condition.partitions, offline, 0, lacking)
	return all
}

func describeStates(partitions, offline, belowMinimum, underReplicated int) string {
	var parts []string
	add := func(n int, state string) {
		switch {
		case n == 0:
		case partitions == 1:
			parts = append(parts, "1 of 1 partition is "+state)
		case n == 1:
			parts = append(parts, fmt.Sprintf("1 of %d partitions is %s", partitions, state))
		default:
			parts = append(parts, fmt.Sprintf("%d of %d partitions are %s", n, partitions, state))
		}
	}
	add(offline, "offline")
	add(belowMinimum, "below minimum in-sync replicas")
	add(underReplicated, "under-replicated")
	return strings.Join(parts, ", and ")
}
