package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/gitsource/forge"
	"topicsync/gitsource/forge/forgetest"
	"topicsync/integration/internal/scenario"
)

type githubPull struct {
	Number int
	URL    string `json:"html_url"`
	Head   struct{ Ref string }
}

func expectOnGitHub(t *testing.T, fake *forgetest.GitHub, state string, n int) (pulls []githubPull) {
	t.Helper()
	fake.Site().Call(t, http.MethodGet, "pulls?state="+state, nil, &pulls)
	if len(pulls) != n {
		t.Fatalf("%s pull requests: %+v, want %d", state, pulls, n)
	}
	return pulls
}

func TestDriftLifecycleOnGitHubFake(t *testing.T) {
	fake := forgetest.NewGitHub(t)
	reviewer := fake.Site()
	s, orders := deployOrders(t, scenario.OnGitHub(fake))
	propose := func(retention, from, to string) int {
		t.Helper()
		orders.Set("retention.ms", retention)
		review := s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites().Of(orders).Review
		pull := expectOnGitHub(t, fake, "open", 1)[0]
		if got := s.Repo.Changes(pull.Head.Ref); review.URL != pull.URL || !slices.Equal(got, retentionEdit(from, to)) {
			t.Fatalf("%+v, reported as %+v, changes %q, want %s to become %s", pull, review, got, from, to)
		}
		s.Sync().ExpectNoWrites()
		return pull.Number
	}

	// A proposal follows the value, and merging it accepts.
	first := propose(days30, "7d", "30d")
	if second := propose(days20, "7d", "20d"); second != first {
		t.Errorf("the new value is in #%d, want #%d", second, first)
	}
	reviewer.Merge(t, first, "squash")
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()

	// Closing rejects.
	reviewer.SetState(t, propose(days3, "20d", "3d"), "closed")
	s.Sync().Expect(orders, "in-sync", "restore")
	orders.ExpectConfig("retention.ms", days20)

	// A close that would discard data waits for the label.
	guarded := propose(days30, "20d", "30d")
	reviewer.SetState(t, guarded, "closed")
	s.SyncFailing().Expect(orders, "blocked", "none").ExpectNoBrokerWrites()
	reviewer.Label(t, guarded, restoreLabel)
	s.Sync().Expect(orders, "in-sync", "restore")

	// Drift that goes away closes its own proposal.
	propose(days7, "20d", "7d")
	orders.Set("retention.ms", days20)
	converge(t, s).Expect(orders, "in-sync", "none")
	expectOnGitHub(t, fake, "closed", 4)
	expectOnGitHub(t, fake, "open", 0)
}

func TestRateLimitOnGitHubFakeDelaysOnlyReviews(t *testing.T) {
	fake := forgetest.NewGitHub(t)
	s := scenario.New(t, scenario.OnGitHub(fake))
	b := newBacklog(t, s)

	fake.SetQuota(0, time.Hour)
	fake.Requests()
	expectError(t, s.SyncFailing().Expect(b.committed, "in-sync", "update").Expect(b.drifted, "drifted", "none"), "rate limit")
	if requests := fake.Requests(); len(requests) != 1 {
		t.Errorf("the requests were %+v, want none after the first refusal", requests)
	}

	// A short limit is waited out.
	fake.SetQuota(5000, time.Hour)
	fake.Throttle(2*time.Second, true)
	s.Sync().ExpectNoBrokerWrites()
	expectOnGitHub(t, fake, "all", 1)
	converge(t, s).Expect(b.drifted, "drifted", "none")
	b.expectIntact()
}

func TestReadOnlyTokenOnGitHubFakeWritesNothing(t *testing.T) {
	s := scenario.New(t, scenario.OnGitHub(forgetest.NewGitHub(t)))
	b := newBacklog(t, s)

	s.Setenv(scenario.EnvToken, forgetest.ReadOnlyToken)
	report := s.SyncFailing().ExpectNoWrites()

	expectError(t, report, "write access")
	report.ExpectField(b.committed, "config.retention.ms", days30, days7).ExpectField(b.drifted, "config.retention.ms", days7, days3)
	s.Report(0, "plan").Expect(b.committed, "pending", "update").ExpectNoWrites()
}

func TestMergeQueueGetsItsStatusOnGitHubFake(t *testing.T) {
	fake := forgetest.NewGitHub(t)
	s, orders := deployOrders(t, scenario.OnGitHub(fake))
	s.Repo.CommitTo("fewer", orders.Definition(strings.Replace(weekly, "partitions: 2", "partitions: 1", 1)))
	s.Repo.CommitTo("notes", scenario.File{Path: "NOTES.md", Content: "Notes\n"})
	fake.Site().Open(t, "notes")
	fake.Site().Open(t, "fewer")
	_, sound := fake.Enqueue(t, 1)
	_, unsound := fake.Enqueue(t, 2)

	s.Sync().ExpectNoBrokerWrites()
	for commit, want := range map[string]forge.StatusState{sound: forge.Success, unsound: forge.Failure} {
		if got := fake.Statuses(commit, planStatus); len(got) != 1 || got[0].State != want {
			t.Errorf("the queue's commit has %+v, want one %s", got, want)
		}
	}
	syncInCI(s).ExpectNoWrites()
}
