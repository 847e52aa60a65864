package forge_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/gitsource/forge/forgetest"
	"topicsync/gitsource/internal/gittest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	forgetest.Conform(t, forgetest.NewGitHub(t).Site())
}

func TestPaging(t *testing.T) {
	t.Parallel()
	site := forgetest.NewGitHub(t).Site()
	site.PageSize = 3
	forgetest.ConformPaging(t, site, 7)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func connect(t *testing.T, cfg forge.Config) forge.Forge {
	t.Helper()
	f, err := forge.New(cfg)
	must(t, err)
	return f
}

// withPull returns a fake with pull request 1 open, and a client for the token.
func withPull(t *testing.T, token string) (*forgetest.GitHub, forge.Forge) {
	t.Helper()
	t.Parallel()
	fake := forgetest.NewGitHub(t)
	openFirst(t, fake.Site())
	fake.Requests()
	return fake, connect(t, fake.Site().Config(token))
}

func pushFirst(t *testing.T, site forgetest.Site) {
	t.Helper()
	mirror := site.Mirror(t, site.BotToken)
	refs, err := mirror.Fetch(t.Context())
	must(t, err)
	commit, err := mirror.Write(gitsource.Draft{Parent: refs.Head(), Message: "Edit\n", Files: map[string][]byte{"a": {'a'}}})
	must(t, err)
	must(t, mirror.Push(t.Context(), "topicsync/a", "", commit))
}

func openFirst(t *testing.T, site forgetest.Site) {
	t.Helper()
	pushFirst(t, site)
	site.Open(t, "topicsync/a")
}

func wantStatuses(t *testing.T, fake interface{ Requests() []forgetest.Request }, want ...int) {
	t.Helper()
	var got []int
	for _, request := range fake.Requests() {
		got = append(got, request.Status)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the forge answered %v, want %v", got, want)
	}
}

func listTwice(t *testing.T, f forge.Forge) {
	t.Helper()
	for range 2 {
		if open, err := f.ListOpen(t.Context()); err != nil || len(open) != 1 {
			t.Fatal(open, err)
		}
		_, err := f.ListLabelled(t.Context(), "restore")
		must(t, err)
	}
}

func TestIdleListsAreConditional(t *testing.T) {
	fake, f := withPull(t, forgetest.BotToken)
	listTwice(t, f)
	wantStatuses(t, fake, 200, 200, 304, 304)
}

func TestAppsCloseIsNoDecision(t *testing.T) {
	_, f := withPull(t, forgetest.AppToken)
	must(t, f.Close(t.Context(), 1))
	if pull, err := f.Get(t.Context(), 1); err != nil || pull.State != forge.Dismissed || pull.EndedBy != "tidy[bot]" {
		t.Error(pull, err)
	}
}

func TestUnchangedCommentWritesNothing(t *testing.T) {
	for _, token := range []string{forgetest.BotToken, forgetest.AppToken} {
		t.Run(token, func(t *testing.T) {
			fake, f := withPull(t, token)
			must(t, f.Comment(t.Context(), 1, "guard", "one"))
			must(t, f.Comment(t.Context(), 1, "guard", "two\r\n"))
			fake.Requests()
			must(t, connect(t, fake.Site().Config(token)).Comment(t.Context(), 1, "guard", "two"))
			if requests := fake.Requests(); slices.ContainsFunc(requests, func(r forgetest.Request) bool {
				return r.Method != http.MethodGet && r.Path != "/api/graphql"
			}) {
				t.Errorf("a write among %v", requests)
			}
			if got := fake.Site().Comments(t, 1); len(got) != 1 {
				t.Errorf("comments: %q", got)
			}
		})
	}
}

func TestErrorsNameThePermission(t *testing.T) {
	_, f := withPull(t, forgetest.ReadOnlyToken)
	for _, err := range []error{
		f.Edit(t.Context(), 1, "a", "b"), f.Close(t.Context(), 1),
		f.Comment(t.Context(), 1, "a", "b"), f.EnsureLabel(t.Context(), "a", "b"),
	} {
		wantError(t, err, `"Pull requests: write"`)
	}
}

func TestShortRateLimitIsWaitedOut(t *testing.T) {
	fake, f := withPull(t, forgetest.BotToken)
	fake.Throttle(2*time.Second, true)
	must(t, f.Edit(t.Context(), 1, "Sent twice", "body"))
	wantStatuses(t, fake, 403, 200)
	if title, _ := fake.Site().Text(t, 1); title != "Sent twice" {
		t.Errorf("title %q", title)
	}
}

func TestLongRateLimitStopsRequests(t *testing.T) {
	for name, c := range map[string]struct {
		limit func(*forgetest.GitHub)
		first int
	}{
		"primary":          {func(g *forgetest.GitHub) { g.SetQuota(0, time.Hour) }, 403},
		"last of a quota":  {func(g *forgetest.GitHub) { g.SetQuota(1, time.Hour) }, 200},
		"secondary":        {func(g *forgetest.GitHub) { g.Throttle(time.Minute, true) }, 403},
		"secondary, vague": {func(g *forgetest.GitHub) { g.Throttle(time.Minute, false) }, 403},
	} {
		t.Run(name, func(t *testing.T) {
			fake, f := withPull(t, forgetest.BotToken)
			c.limit(fake)
			_, _ = f.ListOpen(t.Context())
			if err := f.Close(t.Context(), 1); !errors.Is(err, forge.ErrRateLimited) {
				t.Error(err)
			}
			wantStatuses(t, fake, c.first)
		})
	}
}

func TestWritesAreSpaced(t *testing.T) {
	fake, _ := withPull(t, forgetest.BotToken)
	cfg := fake.Site().Config(forgetest.BotToken)
	cfg.WriteGap = 0
	f := connect(t, cfg)
	must(t, errors.Join(f.Edit(t.Context(), 1, "a", "b"), f.Close(t.Context(), 1)))
	if requests := fake.Requests(); requests[1].At.Sub(requests[0].At) < time.Second {
		t.Errorf("requests: %v", requests)
	}
}

func TestDeletionThatTheTimelineLacksIsNoDecision(t *testing.T) {
	fake, f := withPull(t, forgetest.BotToken)
	fake.DelayDeletions(time.Minute)
	pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, ":topicsync/a")
	wantEnd(t, f, forge.Dismissed, "reviewer")
	pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, "refs/pull/1/head:refs/heads/topicsync/a")
	wantEnd(t, f, forge.Dismissed, "reviewer")
}

func TestClosingKeywordIsNoDecision(t *testing.T) {
	t.Run("in a commit", func(t *testing.T) {
		fake, f := withPull(t, forgetest.BotToken)
		commit, err := gittest.Run(fake.Dir, "", "commit-tree", "-m", "Fixes #1", "-p", "main", "main^{tree}")
		must(t, err)
		pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, commit+":refs/heads/main")
		wantEnd(t, f, forge.Dismissed, "reviewer")
	})
	t.Run("in a pull request", func(t *testing.T) {
		fake, f := withPull(t, forgetest.BotToken)
		pushAs(t, fake.Site(), fake.Dir, forgetest.ReviewerToken, "topicsync/a:refs/heads/fix")
		fake.Site().Open(t, "fix")
		must(t, f.Edit(t.Context(), 2, "Title", "This does not fix #1."))
		fake.Site().Merge(t, 2, "squash")
		wantEnd(t, f, forge.Dismissed, "reviewer")
	})
}

func TestWorkflowThatMayNotOpenPullRequestsIsToldTheSetting(t *testing.T) {
	t.Parallel()
	site := forgetest.NewGitHub(t).Site()
	pushFirst(t, site)
	_, err := connect(t, site.Config(forgetest.WorkflowToken)).Create(t.Context(), forge.Draft{Branch: "topicsync/a", Base: "main", Title: "Title"})
	wantError(t, err, `"Allow GitHub Actions to create and approve pull requests"`)
}

func TestFullCommitRefusesOnlyThatStatus(t *testing.T) {
	fake, f := withPull(t, forgetest.BotToken)
	pull, err := f.Get(t.Context(), 1)
	must(t, err)
	set := func(name string) error {
		return f.(forge.Statuses).SetStatus(t.Context(), pull.Head, forge.Status{Name: name, State: forge.Failure})
	}
	for range 1000 {
		must(t, set("prod"))
	}
	if err := set("prod"); !errors.Is(err, forge.ErrRefused) || len(fake.Statuses(pull.Head, "prod")) != 1000 {
		t.Error(err)
	}
	must(t, set("plan"))
}

func TestQueuedPullRequestsAreStacked(t *testing.T) {
	fake, _ := withPull(t, forgetest.BotToken)
	git := func(args ...string) string {
		out, err := gittest.Run(fake.Dir, "", args...)
		must(t, err)
		return out
	}
	git("branch", "b", git("commit-tree", "-m", "B", "-p", "main", "main^{tree}"))
	fake.Site().Open(t, "b")
	ahead := git("rev-parse", "main")
	for i, head := range []string{"topicsync/a", "b"} {
		branch, commit := fake.Enqueue(t, i+1)
		if parents := git("rev-parse", branch+"^@"); branch != fmt.Sprintf("gh-readonly-queue/main/pr-%d-%s", i+1, ahead) || parents != ahead+"\n"+git("rev-parse", head) {
			t.Errorf("%s has the parents %q", branch, parents)
		}
		ahead = commit
	}
}
