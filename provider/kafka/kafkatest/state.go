package kafkatest

import (
	"encoding/binary"
	"maps"
	"slices"
)

// Topic is a topic as the emulation stores it.
type Topic struct {
	Settings map[string]string
	// Replicas holds each partition's replicas, not counting those of a move in progress.
	Replicas [][]int32
	// Moving holds the target of each partition that is being moved.
	Moving map[int32][]int32

	id [16]byte
}

type state struct {
	topics   map[string]*Topic
	defaults map[string]string
	brokers  []map[string]string
}

func newState(service Service) *state {
	s := &state{topics: map[string]*Topic{}, defaults: maps.Clone(service.defaults)}
	for range brokerCount {
		s.brokers = append(s.brokers, map[string]string{})
	}
	return s
}

func (s *state) clone() *state {
	c := &state{topics: map[string]*Topic{}, defaults: maps.Clone(s.defaults)}
	for name, t := range s.topics {
		c.topics[name] = t.clone()
	}
	for _, settings := range s.brokers {
		c.brokers = append(c.brokers, maps.Clone(settings))
	}
	return c
}

func (t *Topic) clone() *Topic {
	return &Topic{maps.Clone(t.Settings), slices.Clone(t.Replicas), maps.Clone(t.Moving), t.id}
}

func (c *Cluster) add(name string, partitions, factor int, settings map[string]string) {
	t := &Topic{Settings: map[string]string{}, Moving: map[int32][]int32{}}
	for _, key := range c.service.copied {
		t.Settings[key] = c.state.defaults[key]
	}
	maps.Copy(t.Settings, c.service.injected)
	maps.Copy(t.Settings, settings)
	c.created++
	binary.BigEndian.PutUint64(t.id[8:], c.created)
	t.grow(partitions, factor)
	c.state.topics[name] = t
}

func (t *Topic) grow(partitions, factor int) {
	for len(t.Replicas) < partitions {
		t.Replicas = append(t.Replicas, roundRobin(len(t.Replicas), factor))
	}
}

func roundRobin(first, factor int) []int32 {
	replicas := make([]int32, factor)
	for i := range replicas {
		replicas[i] = int32((first + i) % brokerCount)
	}
	return replicas
}

// shown is the replica list that Kafka gives: during a move, the target and then those leaving.
func (t *Topic) shown(partition int32) []int32 {
	replicas := slices.Clone(t.Moving[partition])
	for _, id := range t.Replicas[partition] {
		if !slices.Contains(replicas, id) {
			replicas = append(replicas, id)
		}
	}
	return replicas
}

func (t *Topic) reassign(partition int32, target []int32) {
	if slices.ContainsFunc(target, func(id int32) bool { return !slices.Contains(t.Replicas[partition], id) }) {
		t.Moving[partition] = target
		return
	}
	t.Replicas[partition] = target
	delete(t.Moving, partition)
}

func (t *Topic) finishMoves() {
	for partition, target := range t.Moving {
		t.Replicas[partition] = target
	}
	clear(t.Moving)
}
