package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/gitsource/forge/forgetest"
	"topicsync/integration/internal/scenario"
	"topicsync/integration/internal/servers"
)

func TestForgeConformance(t *testing.T) {
	t.Parallel()
	gitea := scenario.SharedGitea(t)
	t.Run("lifecycle", func(t *testing.T) { forgetest.Conform(t, giteaSite(t, gitea)) })
	t.Run("paging", func(t *testing.T) {
		site := giteaSite(t, gitea)
		site.PageSize = 2
		forgetest.ConformPaging(t, site, 5)
	})
	t.Run("fork", func(t *testing.T) { forksHeadIsFetchedAlone(t, gitea) })
	t.Run("unnoted-deletion", func(t *testing.T) { deletionIsFoundInTheLog(t, gitea) })
	t.Run("teams", func(t *testing.T) { teamsAreAskedToReview(t, gitea) })
}

// callGitea returns a function that calls the API as the user.
func callGitea(t *testing.T, gitea *servers.Gitea, user servers.User) func(method, path string, body, reply any) {
	return func(method, path string, body, reply any) {
		t.Helper()
		if err := gitea.API(t.Context(), user, method, path, body, reply); err != nil {
			t.Fatal(err)
		}
	}
}

// addBranch makes a branch with one new file, and returns its commit.
func addBranch(t *testing.T, gitea *servers.Gitea, user servers.User, repository, branch string) string {
	t.Helper()
	var made struct{ Commit struct{ SHA string } }
	callGitea(t, gitea, user)(http.MethodPost, "/repos/"+repository+"/contents/"+branch, map[string]string{"new_branch": branch, "content": "YQ=="}, &made)
	return made.Commit.SHA
}

func forksHeadIsFetchedAlone(t *testing.T, gitea *servers.Gitea) {
	site, asBot := giteaSite(t, gitea), callGitea(t, gitea, gitea.Bot)
	var fork struct {
		FullName string `json:"full_name"`
	}
	asBot(http.MethodPost, "/repos/"+site.Repository+"/forks", struct{}{}, &fork)
	offered := addBranch(t, gitea, gitea.Bot, fork.FullName, "offer")
	unrelated := addBranch(t, gitea, gitea.Reviewer, site.Repository, "unrelated")
	asBot(http.MethodPost, "/repos/"+site.Repository+"/pulls", map[string]string{"head": gitea.Bot.Name + ":offer", "base": "main", "title": "Title"}, nil)

	client, err := forge.New(site.Config(site.BotToken))
	if err != nil {
		t.Fatal(err)
	}
	if open, err := client.ListOpen(t.Context()); err != nil || len(open) != 1 || !open[0].Fork || open[0].Head != offered {
		t.Fatal(open, err)
	}
	mirror := site.Mirror(t, site.BotToken)
	if head, err := mirror.Resolve(t.Context(), offered); err != nil || head != offered {
		t.Fatal(head, err)
	}
	if _, err := mirror.Commit(unrelated); !errors.Is(err, gitsource.ErrNotFound) {
		t.Errorf("want the other branch left alone: %v", err)
	}
	if err := client.(forge.Statuses).SetStatus(t.Context(), offered, forge.Status{Name: "plan", State: forge.Success}); err != nil {
		t.Fatal(err)
	}
	if got := site.CombinedStatus(t, offered); got != forge.Success {
		t.Errorf("the fork's commit is %q", got)
	}
}

// Forgejo and older Gitea close a pull request whose branch is deleted, and leave the deletion out of its timeline.
func deletionIsFoundInTheLog(t *testing.T, gitea *servers.Gitea) {
	upstream, err := url.Parse(gitea.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	proxy.ModifyResponse = func(r *http.Response) error {
		if !strings.HasSuffix(r.Request.URL.Path, "/timeline") {
			return nil
		}
		defer r.Body.Close()
		body, err := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("delete_branch"), []byte("unknown_event"))))
		return err
	}
	older := httptest.NewServer(proxy)
	defer older.Close()

	site := giteaSite(t, gitea)
	cfg := site.Config(site.BotToken)
	cfg.URL = older.URL
	client, err := forge.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	addBranch(t, gitea, gitea.Bot, site.Repository, "offer")
	site.Open(t, "offer")
	site.Call(t, http.MethodDelete, "branches/offer", nil, nil)
	pull, deadline := forge.PullRequest{State: forge.Open}, time.Now().Add(time.Minute)
	for (pull.State == forge.Open || err != nil) && time.Now().Before(deadline) { // Gitea closes it in the background
		time.Sleep(100 * time.Millisecond)
		pull, err = client.Get(t.Context(), 1)
	}
	if pull.State != forge.Dismissed {
		t.Error(pull, err)
	}
}

func teamsAreAskedToReview(t *testing.T, gitea *servers.Gitea) {
	asBot, org := callGitea(t, gitea, gitea.Bot), fmt.Sprint("org-", time.Now().UnixNano())
	asBot(http.MethodPost, "/orgs", map[string]string{"username": org}, nil)
	asBot(http.MethodPost, "/orgs/"+org+"/repos", map[string]any{"name": "topics", "default_branch": "main", "auto_init": true, "readme": "Default"}, nil)
	asBot(http.MethodPost, "/orgs/"+org+"/teams", map[string]any{
		"name": "platform", "permission": "write", "includes_all_repositories": true, "units": []string{"repo.code", "repo.pulls"},
	}, nil)
	site := forgetest.Site{Type: forge.Gitea, URL: gitea.URL, Repository: org + "/topics", ReviewerToken: gitea.Bot.Token}
	addBranch(t, gitea, gitea.Bot, site.Repository, "offer")

	cfg := site.Config(gitea.Bot.Token)
	cfg.Reviewers = []string{org + "/missing", org + "/platform"}
	client, err := forge.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	pull, err := client.Create(t.Context(), forge.Draft{Branch: "offer", Base: "main", Title: "Title"})
	if err != nil {
		t.Fatal(err)
	}
	if _, asked := site.Routing(t, pull.Number); !slices.Equal(asked, []string{"team platform"}) {
		t.Errorf("asked: %q", asked)
	}
}

func giteaSite(t *testing.T, gitea *servers.Gitea) forgetest.Site {
	t.Helper()
	repository, err := gitea.CreateRepository(t.Context(), fmt.Sprintf("forge-%d", time.Now().UnixNano()))
	if err != nil {
		t.Fatal(err)
	}
	return forgetest.Site{
		Type: forge.Gitea, URL: gitea.URL, Repository: repository,
		BotToken: gitea.Bot.Token, Reviewer: gitea.Reviewer.Name, ReviewerToken: gitea.Reviewer.Token,
	}
}
