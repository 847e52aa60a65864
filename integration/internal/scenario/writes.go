package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Writes describes what topicsync wrote, one entry for each write.
type Writes struct {
	Broker []string
	Git    []string
	Forge  []string
	// FirstStatuses are set on commits that had none. Any new commit gets them, so None leaves them out.
	FirstStatuses []string
}

// None reports whether nothing was written anywhere.
func (w Writes) None() bool { return len(w.Broker)+len(w.Git)+len(w.Forge) == 0 }

// Watch returns what topicsync writes while action runs. Requests are counted
// where they can be seen, so a write that changes nothing counts too. For a
// Kafka with no request log, and for a local repository, states are compared.
func (s *Scenario) Watch(action func()) Writes {
	s.t.Helper()
	broker, remote := s.watchBroker(), s.watchRemote()
	var earlier []string
	if !s.local {
		_, _, earlier = s.proxy.seen()
	}
	action()
	git, forge := remote()
	writes := Writes{Broker: broker(), Git: git}
	for _, request := range forge {
		if strings.Contains(request, "/statuses/") && !slices.Contains(earlier, request) {
			writes.FirstStatuses = append(writes.FirstStatuses, request)
		} else {
			writes.Forge = append(writes.Forge, request)
		}
	}
	return writes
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
