package scenario

import (
	"fmt"
	"maps"
	"slices"
)

// Writes describes what topicsync wrote, one entry for each write.
type Writes struct {
	Broker []string
	Git    []string
	Forge  []string
}

// None reports whether nothing was written anywhere.
func (w Writes) None() bool { return len(w.Broker)+len(w.Git)+len(w.Forge) == 0 }

// Watch returns what topicsync writes while action runs. Requests are counted
// where they can be seen, so a write that changes nothing counts too. For a
// Kafka with no request log, and for a local repository, states are compared.
func (s *Scenario) Watch(action func()) Writes {
	s.t.Helper()
	broker, remote := s.watchBroker(), s.watchRemote()
	action()
	git, forge := remote()
	return Writes{Broker: broker(), Git: git, Forge: forge}
}

func (s *Scenario) watchBroker() func() []string {
	s.t.Helper()
	if s.Kafka.Emulation != nil {
		return s.watchEmulation()
	}
	if !s.Kafka.LogsRequests() {
		before := s.topicStates()
		return func() []string { return changedKeys(before, s.topicStates()) }
	}
	before := len(s.brokerWrites())
	return func() []string { return s.brokerWrites()[before:] }
}

func (s *Scenario) watchRemote() func() (git, forge []string) {
	s.t.Helper()
	if s.local {
		before := s.Repo.Branches("")
		return func() (git, forge []string) { return changedKeys(before, s.Repo.Branches("")), nil }
	}
	_, pushesBefore, writesBefore := s.proxy.seen()
	return func() (git, forge []string) {
		_, pushes, writes := s.proxy.seen()
		return pushes[len(pushesBefore):], writes[len(writesBefore):]
	}
}

func (s *Scenario) brokerWrites() []string {
	s.t.Helper()
	requests, err := s.Kafka.Writes(s.t.Context(), s.ID)
	s.Must(err)
	var apis []string
	for _, request := range requests {
		apis = append(apis, request.API)
	}
	return apis
}

func (s *Scenario) topicStates() map[string]string {
	s.t.Helper()
	states := map[string]string{}
	for _, topic := range s.topics {
		states[topic.Name] = fmt.Sprint(topic.Live())
	}
	return states
}

func changedKeys(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool { return before[key] == after[key] })
}
