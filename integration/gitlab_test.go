package integration

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"topicsync/gitsource/forge/forgetest"
	"topicsync/integration/internal/scenario"
)

type mergeRequest struct {
	IID    int
	URL    string `json:"web_url"`
	Branch string `json:"source_branch"`
}

func expectOnGitLab(t *testing.T, fake *forgetest.GitLab, state string, n int) (requests []mergeRequest) {
	t.Helper()
	fake.Site().Call(t, http.MethodGet, "merge_requests?state="+state, nil, &requests)
	if len(requests) != n {
		t.Fatalf("%s merge requests: %+v, want %d", state, requests, n)
	}
	return requests
}

func TestDriftLifecycleOnGitLabFake(t *testing.T) {
	fake := forgetest.NewGitLab(t)
	reviewer := fake.Site()
	s, orders := deployOrders(t, scenario.OnGitLab(fake))
	s.Configure("drift.labels", []string{"drift"})
	s.Configure("drift.reviewers", []string{reviewer.Reviewer})
	propose := func(retention, from, to string) mergeRequest {
		t.Helper()
		orders.Set("retention.ms", retention)
		review := s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites().Of(orders).Review
		request := expectOnGitLab(t, fake, "opened", 1)[0]
		if got := s.Repo.Changes(request.Branch); review.URL != request.URL || !slices.Equal(got, retentionEdit(from, to)) {
			t.Fatalf("%+v, reported as %+v, changes %q, want %s to become %s", request, review, got, from, to)
		}
		s.Sync().ExpectNoWrites()
		return request
	}

	// A proposal follows the value, and merging it accepts.
	first := propose(days30, "7d", "30d")
	if labels, asked := reviewer.Routing(t, first.IID); !slices.Equal(labels, []string{"drift"}) || !slices.Equal(asked, []string{reviewer.Reviewer}) {
		t.Errorf("labels %q and reviewers %q", labels, asked)
	}
	if second := propose(days20, "7d", "20d"); second != first {
		t.Errorf("the new value is in %+v, want %+v", second, first)
	}
	reviewer.Merge(t, first.IID, "squash")
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoBrokerWrites()

	// Deleting the branch decides nothing, and closing rejects.
	s.Repo.DeleteBranch(propose(days3, "20d", "3d").Branch)
	s.Sync().Expect(orders, "drifted", "none").ExpectNoBrokerWrites()
	reviewer.SetState(t, propose(days7, "20d", "7d").IID, "closed")
	s.Sync().Expect(orders, "in-sync", "restore")
	orders.ExpectConfig("retention.ms", days20)

	// A close that would discard data waits for the label.
	guarded := propose(days30, "20d", "30d").IID
	reviewer.SetState(t, guarded, "closed")
	s.SyncFailing().Expect(orders, "blocked", "none").ExpectNoBrokerWrites()
	reviewer.Label(t, guarded, restoreLabel)
	s.Sync().Expect(orders, "in-sync", "restore")

	// Drift that goes away closes its own proposal.
	propose(days3, "20d", "3d")
	orders.Set("retention.ms", days20)
	converge(t, s).Expect(orders, "in-sync", "none")
	expectOnGitLab(t, fake, "opened", 0)
	if ran := fake.QuickActions(); len(ran) > 0 {
		t.Errorf("quick actions ran: %q", ran)
	}
}

func TestRateLimitOnGitLabFakeDelaysOnlyReviews(t *testing.T) {
	fake := forgetest.NewGitLab(t)
	s := scenario.New(t, scenario.OnGitLab(fake))
	b := newBacklog(t, s)

	fake.Throttle(time.Hour)
	fake.Requests()
	expectError(t, s.SyncFailing().Expect(b.committed, "in-sync", "update").Expect(b.drifted, "drifted", "none"), "rate limit")
	if requests := fake.Requests(); len(requests) != 1 {
		t.Errorf("the requests were %+v, want none after the first refusal", requests)
	}

	fake.Throttle(0)
	s.Sync().ExpectNoBrokerWrites()
	expectOnGitLab(t, fake, "all", 1)
	b.expectIntact()
}
