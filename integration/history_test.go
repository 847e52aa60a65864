package integration

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

type historyChange struct{ Field, From, To string }

type historyEvent struct {
	Time                     time.Time
	Name, By, Commit, Review string
	Changes                  []historyChange `json:"fields"`
}

func TestHistorySaysWhoChangedWhat(t *testing.T) {
	start := time.Now().Add(-time.Second)
	s, orders := deployOrders(t)
	commit := s.Repo.Commit(orders.Definition(retaining("20d")))
	s.Repo.Commit(s.Topic("other").Definition(""))
	s.Sync()
	pull := propose(t, s, orders, days30)
	pull.Merge("merge")
	s.Sync()

	out := s.Exec("history", orders.Name, "--output", "json")

	var history struct{ Events []historyEvent }
	s.Must(json.Unmarshal([]byte(out.Stdout), &history))
	if out.ExitCode != 0 || !out.Writes.None() {
		t.Errorf("history exited %d and wrote %+v", out.ExitCode, out.Writes)
	}
	for what, fits := range map[string]func(historyEvent) bool{
		"the commit and its author": func(e historyEvent) bool {
			return e.Commit == commit && strings.Contains(e.By, "reviewer") && slices.Contains(e.Changes, historyChange{"config.retention.ms", days7, days20})
		},
		"the pull request": func(e historyEvent) bool {
			return e.Review == pull.URL && slices.Contains(e.Changes, historyChange{"config.retention.ms", days20, days30})
		},
	} {
		if !slices.ContainsFunc(history.Events, fits) {
			t.Errorf("no event shows %s: %+v", what, history.Events)
		}
	}
	if slices.ContainsFunc(history.Events, func(e historyEvent) bool { return e.Name != orders.Name || e.Time.Before(start) }) {
		t.Errorf("an event is of another topic or time: %+v", history.Events)
	}
}

func TestStatusShowsLastSyncAndOverridesOutsideGit(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders := s.Topic("orders")
	orders.Create(1, map[string]string{"segment.ms": days3})
	s.Repo.Commit(orders.Definition(""))
	s.Sync()
	start := time.Now().Truncate(time.Second)
	s.Sync().ExpectNoWrites()

	r := s.Report(0, "status").Expect(orders, "in-sync", "none").ExpectNoWrites()

	var status struct {
		Clusters []struct{ LastChange, LastSync time.Time }
	}
	s.Must(json.Unmarshal([]byte(r.Stdout), &status))
	if len(status.Clusters) != 1 || status.Clusters[0].LastChange.IsZero() || status.Clusters[0].LastSync.Before(start) {
		t.Errorf("the clusters are %+v, want one that was synced after %s", status.Clusters, start)
	}
	if text := s.Exec("status").Stdout; !strings.Contains(text, "segment.ms") {
		t.Errorf("status does not list the override:\n%s", text)
	}
}
