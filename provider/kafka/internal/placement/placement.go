// Package placement chooses which brokers gain or lose replicas when a topic's
// replication factor changes. It is pure, and the same input gives the same answer.
//
// It only ever adds the missing replicas or drops the surplus ones, so no
// other placement copies less.
package placement

import (
	"cmp"
	"slices"
)

// Broker is a running broker.
type Broker struct {
	ID   int32
	Rack string
}

// Partition is where one partition lives. Its first replica is its preferred leader.
type Partition struct {
	Leader   int32
	Replicas []int32
	InSync   []int32
}

// Placer counts each choice that it makes towards the next, so a batch comes out balanced.
type Placer struct {
	brokers []int32
	racks   map[int32]string
	load    tally
}

// tally counts replicas by broker.
type tally map[int32]int

func count(partitions []Partition) tally {
	t := tally{}
	for _, partition := range partitions {
		for _, id := range partition.Replicas {
			t[id]++
		}
	}
	return t
}

// New takes the brokers, and every partition in the cluster.
func New(brokers []Broker, cluster []Partition) *Placer {
	p := &Placer{racks: map[int32]string{}, load: count(cluster)}
	for _, b := range brokers {
		p.brokers = append(p.brokers, b.ID)
		p.racks[b.ID] = b.Rack
	}
	slices.Sort(p.brokers)
	return p
}

// Resize returns the new replicas of each of one topic's partitions, in order.
// The factor must be at least one, and no more than there are brokers.
func (p *Placer) Resize(topic []Partition, factor int) [][]int32 {
	own := count(topic)
	resized := make([][]int32, len(topic))
	for i, partition := range topic {
		resized[i] = partition.Replicas
	}
	// Early choices are made blind to later ones, so each is made again once all are known.
	const rounds = 3
	for range rounds {
		for i, partition := range topic {
			p.add(resized[i], -1, own)
			p.add(partition.Replicas, 1, own)
			resized[i] = p.resize(partition, factor, own)
		}
	}
	return resized
}

func (p *Placer) resize(partition Partition, factor int, own tally) []int32 {
	replicas := slices.Clone(partition.Replicas)
	for len(replicas) < factor {
		id := p.bestToAdd(replicas, own)
		replicas = append(replicas, id)
		p.add([]int32{id}, 1, own)
	}
	for len(replicas) > factor {
		id := p.bestToDrop(partition, replicas, own)
		replicas = slices.DeleteFunc(replicas, func(other int32) bool { return other == id })
		p.add([]int32{id}, -1, own)
	}
	return replicas
}

func (p *Placer) add(brokers []int32, n int, own tally) {
	for _, id := range brokers {
		p.load[id] += n
		own[id] += n
	}
}

func (p *Placer) bestToAdd(replicas []int32, own tally) int32 {
	free := slices.DeleteFunc(slices.Clone(p.brokers), func(id int32) bool { return slices.Contains(replicas, id) })
	return slices.MinFunc(free, func(a, b int32) int {
		return cmp.Or(
			cmp.Compare(p.inRackOf(a, replicas), p.inRackOf(b, replicas)),
			cmp.Compare(p.load[a], p.load[b]),
			cmp.Compare(own[a], own[b]),
		)
	})
}

// bestToDrop puts keeping the data first, then the leadership, then the racks, then the balance.
func (p *Placer) bestToDrop(partition Partition, replicas []int32, own tally) int32 {
	return slices.MinFunc(replicas, func(a, b int32) int {
		return cmp.Or(
			falseFirst(slices.Contains(partition.InSync, a), slices.Contains(partition.InSync, b)),
			falseFirst(slices.Contains(p.brokers, a), slices.Contains(p.brokers, b)),
			falseFirst(a == partition.Replicas[0], b == partition.Replicas[0]),
			cmp.Compare(p.inRackOf(b, replicas), p.inRackOf(a, replicas)),
			falseFirst(a == partition.Leader, b == partition.Leader),
			cmp.Compare(p.load[b], p.load[a]),
			cmp.Compare(own[b], own[a]),
		)
	})
}

// inRackOf counts the other replicas in a broker's rack. A broker with no rack shares none.
func (p *Placer) inRackOf(id int32, replicas []int32) int {
	n := 0
	for _, other := range replicas {
		if other != id && p.racks[id] != "" && p.racks[other] == p.racks[id] {
			n++
		}
	}
	return n
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
