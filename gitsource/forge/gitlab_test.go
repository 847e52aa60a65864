package forge_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/gitsource/forge"
	"topicsync/gitsource/forge/forgetest"
	"topicsync/gitsource/internal/gittest"
)

func TestGitLabConformance(t *testing.T) {
	t.Parallel()
	forgetest.Conform(t, forgetest.NewGitLab(t).Site())
}

func TestGitLabPaging(t *testing.T) {
	t.Parallel()
	site := forgetest.NewGitLab(t).Site()
	site.PageSize = 3
	forgetest.ConformPaging(t, site, 7)
}

// withRequest returns a fake with merge request 1 open, and a client for the token.
func withRequest(t *testing.T, token string) (*forgetest.GitLab, forge.Forge) {
	t.Helper()
	t.Parallel()
	fake := forgetest.NewGitLab(t)
	openFirst(t, fake.Site())
	fake.Requests()
	return fake, connect(t, fake.Site().Config(token))
}

func TestGitLabIdleListsAreConditional(t *testing.T) {
	fake, f := withRequest(t, forgetest.BotToken)
	listTwice(t, f)
	wantStatuses(t, fake, 200, 200, 304, 304)
}

func TestGitLabRunsNoQuickAction(t *testing.T) {
	fake, f := withRequest(t, forgetest.BotToken)
	const text = "/close\nsee a/b\r\n/approve\n\r/merge\n/LABEL ~topicsync/restore"
	must(t, f.Edit(t.Context(), 1, "Title", text))
	must(t, f.Comment(t.Context(), 1, "plan", text))
	must(t, f.Comment(t.Context(), 1, "plan", text+"\n/title x"))
	_, err := f.Create(t.Context(), forge.Draft{Branch: "main", Base: "topicsync/a", Title: "Title", Body: text})
	must(t, err)
	if ran := fake.QuickActions(); len(ran) > 0 {
		t.Errorf("these ran: %q", ran)
	}
	if _, body := fake.Site().Text(t, 1); strings.ReplaceAll(body, "\u200b", "") != strings.ReplaceAll(text, "\r", "") {
		t.Errorf("the text became %q", body)
	}
	fake.Requests()
	must(t, f.Comment(t.Context(), 1, "plan", text+"\n/title x"))
	wantStatuses(t, fake, 200)

	if fake.Site().Comment(t, 1, text); len(fake.QuickActions()) != 4 {
		t.Errorf("of the reviewer's, these ran: %q", fake.QuickActions())
	}
}

func wantEnd(t *testing.T, f forge.Forge, state forge.State, by string) {
	t.Helper()
	if pull, err := f.Get(t.Context(), 1); err != nil || pull.State != state || pull.EndedBy != by {
		t.Errorf("%+v, %v; want %s by %s", pull, err, state, by)
	}
}

func TestGitLabBotsCloseIsNoDecision(t *testing.T) {
	_, f := withRequest(t, forgetest.AppToken)
	must(t, f.Close(t.Context(), 1))
	wantEnd(t, f, forge.Dismissed, "tidy")
}

func pushAs(t *testing.T, site forgetest.Site, dir, token string, refspecs ...string) {
	t.Helper()
	remote := strings.Replace(site.CloneURL(), "://", "://user:"+token+"@", 1)
	_, err := gittest.Run(dir, "", append([]string{"push", remote}, refspecs...)...)
	must(t, err)
}

func TestGitLabDeletions(t *testing.T) {
	t.Run("restored afterwards", func(t *testing.T) {
		fake, f := withRequest(t, forgetest.BotToken)
		pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, ":topicsync/a")
		pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, "refs/merge-requests/1/head:refs/heads/topicsync/a")
		wantEnd(t, f, forge.Dismissed, "reviewer")

		fake.Site().SetState(t, 1, "open")
		fake.Site().SetState(t, 1, "closed")
		wantEnd(t, f, forge.Rejected, "reviewer")
	})
	t.Run("among many", func(t *testing.T) {
		fake, f := withRequest(t, forgetest.BotToken)
		pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, "main:refs/heads/b", "main:refs/heads/c", "main:refs/heads/d")
		pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, ":topicsync/a", ":b", ":c", ":d")
		wantEnd(t, f, forge.Dismissed, "reviewer")
	})
	t.Run("tidied up at once by another", func(t *testing.T) {
		fake, f := withRequest(t, forgetest.BotToken)
		fake.Site().SetState(t, 1, "closed")
		pushAs(t, fake.Site(), fake.Dir, forgetest.BotToken, ":topicsync/a")
		wantEnd(t, f, forge.Rejected, "reviewer")
	})
}

func TestGitLabStatusOnACommitOfNoBranch(t *testing.T) {
	fake, f := withRequest(t, forgetest.BotToken)
	pull, err := f.Get(t.Context(), 1)
	must(t, err)
	_, err = gittest.Run(fake.Dir, "", "branch", "-D", pull.Branch) // as if it were a fork's
	must(t, err)
	must(t, f.(forge.Statuses).SetStatus(t.Context(), pull.Head, forge.Status{Name: "plan", State: forge.Failure}))
	if got := fake.Site().CombinedStatus(t, pull.Head); got != forge.Failure {
		t.Error(got)
	}
}

func TestGitLabStatusGatesTheMerge(t *testing.T) {
	const head, merged = "refs/merge-requests/1/head", "refs/merge-requests/1/merge"
	for name, refs := range map[string][]string{ // the first is the one that gates
		"its branch has a newer pipeline":     {head, "topicsync/a"},
		"another branch has the same commit":  {"topicsync/a", "copy"},
		"the pipeline is of the merge result": {merged, "topicsync/a"},
	} {
		t.Run(name, func(t *testing.T) {
			fake, f := withRequest(t, forgetest.BotToken)
			pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, "topicsync/a:refs/heads/copy")
			pull, err := f.Get(t.Context(), 1)
			must(t, err)
			for range 2 { // a second run of the pipeline starts without the status
				gate, other := fake.StartPipeline(refs[0]), fake.StartPipeline(refs[1])
				wantStatus(t, f, pull.Head, forge.Status{Name: "plan"})
				for _, status := range []forge.Status{
					{Name: "plan", State: forge.Pending, Description: "One"},
					{Name: "plan", State: forge.Pending, Description: "Two"},
					{Name: "plan", State: forge.Failure},
				} {
					must(t, f.(forge.Statuses).SetStatus(t.Context(), pull.Head, status))
					wantStatus(t, f, pull.Head, status)
				}
				if fake.Jobs(gate)["plan"] != "failed" || len(fake.Jobs(other)) > 0 {
					t.Errorf("the gate has %v, and the other %v", fake.Jobs(gate), fake.Jobs(other))
				}
			}
		})
	}
}

func TestGitLabStatusBeforeTheCommitHasAPipeline(t *testing.T) {
	fake, f := withRequest(t, forgetest.BotToken)
	stale := fake.StartPipeline("refs/merge-requests/1/merge")
	commit, err := gittest.Run(fake.Dir, "", "commit-tree", "-m", "More", "-p", "topicsync/a", "topicsync/a^{tree}")
	must(t, err)
	pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, commit+":refs/heads/topicsync/a", commit+":refs/heads/copy")
	fake.Site().Open(t, "copy")

	must(t, f.(forge.Statuses).SetStatus(t.Context(), commit, forge.Status{Name: "plan", State: forge.Failure}))
	for _, path := range []string{"merge_requests/1", "merge_requests/2"} {
		var request struct {
			Gate struct{ ID int64 } `json:"head_pipeline"`
		}
		if fake.Site().Call(t, http.MethodGet, path, nil, &request); request.Gate.ID == stale || fake.Jobs(request.Gate.ID)["plan"] != "failed" {
			t.Errorf("%s is gated by %d, which has %v", path, request.Gate.ID, fake.Jobs(request.Gate.ID))
		}
	}
}

func wantStatus(t *testing.T, f forge.Forge, commit string, want forge.Status) {
	t.Helper()
	if got, err := f.(forge.Statuses).GetStatus(t.Context(), commit, want.Name); err != nil || got != want {
		t.Errorf("%+v, %v; want %+v", got, err, want)
	}
}

func TestGitLabRateLimits(t *testing.T) {
	fake, f := withRequest(t, forgetest.BotToken)
	fake.Throttle(2 * time.Second)
	must(t, f.Edit(t.Context(), 1, "Sent twice", "body"))
	wantStatuses(t, fake, 429, 200)

	fake.Throttle(time.Minute)
	for range 2 {
		if err := f.Close(t.Context(), 1); !errors.Is(err, forge.ErrRateLimited) {
			t.Error(err)
		}
	}
	wantStatuses(t, fake, 429)
}

func TestGitLabErrorsNameTheScope(t *testing.T) {
	_, f := withRequest(t, forgetest.ReadOnlyToken)
	for _, err := range []error{
		f.Edit(t.Context(), 1, "a", "b"), f.Close(t.Context(), 1),
		f.Comment(t.Context(), 1, "a", "b"), f.EnsureLabel(t.Context(), "a", "b"),
	} {
		wantError(t, err, "the scope api")
	}
}

func TestRacingCreatorsShareOnePullRequest(t *testing.T) {
	t.Parallel()
	for _, site := range []forgetest.Site{forgetest.NewGitHub(t).Site(), forgetest.NewGitLab(t).Site()} {
		pushFirst(t, site)
		// The reviewer is first, between our look at the list and our own request.
		cfg, requests := site.Config(site.BotToken), 0
		cfg.Token = func() (string, error) {
			if requests++; requests == 2 {
				site.Open(t, "topicsync/a")
			}
			return site.BotToken, nil
		}
		cfg.Labels = []string{"drift"}
		pull, err := connect(t, cfg).Create(t.Context(), forge.Draft{Branch: "topicsync/a", Base: "main", Title: "Ours"})
		must(t, err)
		labels, _ := site.Routing(t, 1)
		if title, _ := site.Text(t, pull.Number); title != "Title" || !slices.Equal(labels, cfg.Labels) {
			t.Error(site.Type, pull, title, labels)
		}
	}
}
