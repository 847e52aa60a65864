package pulsar

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// A quick read looks at every policy of one topic in searchPasses, and of at least searchLeast.
const (
	searchPasses = 60
	searchLeast  = 5
)

// search spreads the look for undeclared topic policies over passes.
type search struct {
	mu     sync.Mutex
	topics map[resource.Key]sighting
	turns  int
}

// sighting is a topic's fields, and its turn among those that were read whole.
type sighting struct {
	fields resource.Fields
	turn   int
}

// due returns the wanted topics that have waited longest.
func (s *search) due(wanted []provider.Want) map[resource.Key]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	topics := slices.DeleteFunc(slices.Clone(wanted), func(want provider.Want) bool { return s.topics[want.Key].turn == 0 })
	slices.SortFunc(topics, func(a, b provider.Want) int { return cmp.Compare(s.topics[a.Key].turn, s.topics[b.Key].turn) })
	share := max(searchLeast, (len(topics)+searchPasses-1)/searchPasses)
	due := map[resource.Key]bool{}
	for _, want := range topics[:min(share, len(topics))] {
		due[want.Key] = true
	}
	return due
}

// recall returns a copy of what was last seen of a topic.
func (s *search) recall(key resource.Key) (fields resource.Fields, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen, known := s.topics[key]
	fields = resource.Fields{}
	maps.Copy(fields, seen.fields)
	return fields, known
}

func (s *search) remember(key resource.Key, fields resource.Fields, whole bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.topics == nil {
		s.topics = map[resource.Key]sighting{}
	}
	seen := sighting{fields: fields, turn: s.topics[key].turn}
	if whole {
		s.turns++
		seen.turn = s.turns
	}
	s.topics[key] = seen
}

func (s *search) keepOnly(listed listing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.topics, func(key resource.Key, _ sighting) bool {
		_, exists := listed[key]
		return !exists
	})
}
