package pulsar

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// A quick read looks at every policy of one topic in wholeEvery, and of at least wholeAtLeast.
const (
	wholeEvery   = 60
	wholeAtLeast = 5
)

// lastSeen remembers each topic's policies, so that the look for undeclared ones can be spread over passes.
type lastSeen struct {
	mu     sync.Mutex
	topics map[resource.Key]seenTopic
	turns  int
}

// seenTopic is a topic's fields, and its turn among those that were read whole.
type seenTopic struct {
	fields resource.Fields
	turn   int
}

// due returns the wanted topics that have waited longest.
func (s *lastSeen) due(wanted []provider.Want) map[resource.Key]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	topics := slices.DeleteFunc(slices.Clone(wanted), func(want provider.Want) bool { return s.topics[want.Key].turn == 0 })
	slices.SortFunc(topics, func(a, b provider.Want) int { return cmp.Compare(s.topics[a.Key].turn, s.topics[b.Key].turn) })
	share := max(wholeAtLeast, (len(topics)+wholeEvery-1)/wholeEvery)
	due := map[resource.Key]bool{}
	for _, want := range topics[:min(share, len(topics))] {
		due[want.Key] = true
	}
	return due
}

// recall returns a copy of what was last seen of a topic.
func (s *lastSeen) recall(key resource.Key) (fields resource.Fields, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen, known := s.topics[key]
	fields = resource.Fields{}
	maps.Copy(fields, seen.fields)
	return fields, known
}

func (s *lastSeen) remember(key resource.Key, fields resource.Fields, whole bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.topics == nil {
		s.topics = map[resource.Key]seenTopic{}
	}
	seen := seenTopic{fields: fields, turn: s.topics[key].turn}
	if whole {
		s.turns++
		seen.turn = s.turns
	}
	s.topics[key] = seen
}

func (s *lastSeen) keepOnly(listed listing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.topics, func(key resource.Key, _ seenTopic) bool {
		_, exists := listed[key]
		return !exists
	})
}
