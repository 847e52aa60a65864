package integration

import (
	"fmt"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

func syncInCI(s *scenario.Scenario) *scenario.Report {
	s.LoseCache()
	return s.Sync()
}

func TestEveryPullRequestIsPlannedWithNoCache(t *testing.T) {
	s, orders := deployOrders(t)
	oldest := s.OpenPull("longer", orders.Definition(retaining("20d")))
	for i := range 21 {
		s.Repo.CommitTo(fmt.Sprint("other-", i), scenario.File{Path: "NOTES.md", Content: fmt.Sprintln(i)})
		s.OpenPullAsBot(fmt.Sprint("other-", i), "Take notes", "")
	}
	s.Await("a plan of the oldest", func() bool { return len(syncInCI(s).Writes.FirstStatuses) == 0 })
	expectPlan(t, oldest, "success", "7d → 20d")
	syncInCI(s).ExpectNoWrites()

	s.Repo.CommitTo("longer", orders.Definition(weekly), scenario.File{Path: "NOTES.md", Content: "Not after all.\n"})
	oldest.Changes()
	syncInCI(s)
	expectPlan(t, oldest, "success", "changes nothing")
}

func TestEachNotificationIsSentOnceWithNoCache(t *testing.T) {
	s, orders := deployOrders(t)
	hook := newSlackHook(t)
	s.Configure("notify.url", hook.URL)
	expectMessages := func(want int) {
		t.Helper()
		if got := hook.messages(); len(got) != want {
			t.Fatalf("the hook got %q, want %d messages", got, want)
		}
	}
	orders.Set("retention.ms", days30)
	hook.broken.Store(true)
	syncInCI(s)
	hook.broken.Store(false)
	syncInCI(s)
	syncInCI(s).ExpectNoWrites()
	expectMessages(1)

	orders.Set("retention.ms", days7)
	syncInCI(s)
	syncInCI(s).ExpectNoWrites()
	orders.Set("retention.ms", days30)
	syncInCI(s)
	expectMessages(2)
	if history := s.Exec("history").Stdout; strings.Count(history, " drift ") != 2 {
		t.Errorf("the history should show two drifts:\n%s", history)
	}
}
