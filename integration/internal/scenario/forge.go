package scenario

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// EnvToken is the variable from which a scenario's configuration reads repo.token.
const EnvToken = "REPO_TOKEN"

func (s *Scenario) hostOnGitea() {
	s.t.Helper()
	var err error
	if s.Gitea == nil {
		s.Gitea, err = sharedGitea()
		s.Must(err)
	}
	s.project, err = s.Gitea.CreateRepository(s.t.Context(), s.ID)
	s.Must(err)
	if s.Gitea.Outlasts() {
		s.t.Cleanup(func() {
			if err := s.callForge(http.MethodDelete, "", nil, nil); err != nil {
				s.t.Log("the repository stays:", err)
			}
		})
	}

	s.proxy = s.startProxy(s.Gitea.URL)
	s.Repo = s.newRepository(s.proxy.url + "/" + s.project + ".git")
	remote := s.Gitea.URL + "/" + s.project + ".git"
	clone := []string{"clone", "--config", "http.extraHeader=Authorization: token " + s.Gitea.Reviewer.Token}
	if !s.Gitea.Outlasts() {
		// The reviewer reads from Gitea's folder, which costs far less, and still pushes to the server.
		clone = append(clone, "--config", "url."+s.ServerDir()+".insteadOf="+remote, "--config", "url."+remote+".pushInsteadOf="+remote)
	}
	s.Repo.Git(append(clone, remote, ".")...)
	s.Setenv(EnvToken, s.Gitea.Bot.Token)
	s.Configure("repo.token", "${"+EnvToken+"}")
	s.Configure("forge.type", "gitea")
}

// callForge calls a path below the repository's API, as the reviewer.
func (s *Scenario) callForge(method, path string, body, reply any) error {
	return s.Gitea.API(context.Background(), s.Gitea.Reviewer, method, "/repos/"+s.project+path, body, reply)
}

// A PullRequest is a snapshot; its methods act as the reviewer.
type PullRequest struct {
	Number int
	URL    string `json:"html_url"`
	Title  string
	Body   string
	State  string // open or closed
	Merged bool
	Head   struct {
		Branch string `json:"label"`
	}

	Base struct {
		Branch string `json:"ref"`
	}
	s *Scenario
}

// PullRequests lists those in a state: open, closed or all.
func (s *Scenario) PullRequests(state string) []*PullRequest {
	s.t.Helper()
	var all []*PullRequest
	for page := 1; ; page++ {
		var pulls []*PullRequest
		s.Must(s.callForge(http.MethodGet, fmt.Sprintf("/pulls?state=%s&page=%d", state, page), nil, &pulls))
		if len(pulls) == 0 {
			return all
		}
		for _, pull := range pulls {
			pull.s = s
		}
		all = append(all, pulls...)
	}
}

// ExpectOpen ends the test unless exactly n pull requests are open, and returns them.
func (s *Scenario) ExpectOpen(n int) []*PullRequest {
	s.t.Helper()
	pulls := s.PullRequests("open")
	if len(pulls) != n {
		s.t.Fatalf("open pull requests: %v, want %d", pulls, n)
	}
	return pulls
}

// OnlyOpen returns the one open pull request.
func (s *Scenario) OnlyOpen() *PullRequest {
	s.t.Helper()
	return s.ExpectOpen(1)[0]
}

func (p *PullRequest) String() string { return fmt.Sprintf("#%d %q", p.Number, p.Title) }

func (p *PullRequest) path() string { return fmt.Sprint("/pulls/", p.Number) }

// Now returns a fresh snapshot.
func (p *PullRequest) Now() *PullRequest {
	p.s.t.Helper()
	now := &PullRequest{s: p.s}
	p.s.Must(p.s.callForge(http.MethodGet, p.path(), nil, now))
	return now
}

// Changes returns the lines of the diff that Gitea shows, each after its - or +.
func (p *PullRequest) Changes() []string {
	p.s.t.Helper()
	// Gitea moves the pull request's own ref some time after a push.
	branch, shown := "refs/heads/"+p.Head.Branch, fmt.Sprintf("refs/pull/%d/head", p.Number)
	p.s.Await("Gitea to show the branch's last push", func() bool {
		refs := strings.Fields(p.s.Repo.Git("ls-remote", "origin", branch, shown))
		return len(refs) < 4 || refs[0] == refs[2]
	})
	var diff string
	p.s.Must(p.s.callForge(http.MethodGet, p.path()+".diff", nil, &diff))
	return changedLines(diff)
}

// ExpectChanges checks the whole of Changes.
func (p *PullRequest) ExpectChanges(want ...string) {
	p.s.t.Helper()
	if got := p.Changes(); !slices.Equal(got, want) {
		p.s.t.Errorf("%s changes %q, want %q", p, got, want)
	}
}

// Merge merges in one of Gitea's styles: merge, squash or rebase.
func (p *PullRequest) Merge(style string) {
	p.s.t.Helper()
	// Gitea refuses while it is still checking the last push for conflicts.
	p.s.Await("Gitea to merge "+p.String(), func() bool {
		if p.Now().Merged {
			return true
		}
		err := p.s.callForge(http.MethodPost, p.path()+"/merge", map[string]any{"Do": style}, nil)
		if err != nil {
			p.s.t.Log(err)
		}
		return err == nil
	})
}

// Update presses "Update branch", in the style merge or rebase.
func (p *PullRequest) Update(style string) {
	p.s.t.Helper()
	p.s.Must(p.s.callForge(http.MethodPost, p.path()+"/update?style="+style, nil, nil))
	p.Changes()
}

// SetDefaultBranch changes the repository's default branch.
func (s *Scenario) SetDefaultBranch(branch string) {
	s.t.Helper()
	s.Await("Gitea to know "+branch, func() bool { return s.callForge(http.MethodGet, "/branches/"+branch, nil, nil) == nil })
	s.Must(s.callForge(http.MethodPatch, "", map[string]any{"default_branch": branch}, nil))
}

type label struct{ Name string }

// HasLabel reports whether the repository has a label.
func (s *Scenario) HasLabel(name string) bool {
	s.t.Helper()
	var labels []label
	s.Must(s.callForge(http.MethodGet, "/labels", nil, &labels))
	return slices.Contains(labels, label{name})
}

// Close closes without merging.
func (p *PullRequest) Close() {
	p.s.t.Helper()
	p.s.Must(p.s.callForge(http.MethodPatch, p.path(), map[string]any{"state": "closed"}, nil))
}

// DeleteBranch deletes the branch, and waits for Gitea to close the pull request.
func (p *PullRequest) DeleteBranch() {
	p.s.t.Helper()
	p.s.Must(p.s.callForge(http.MethodDelete, "/branches/"+p.Head.Branch, nil, nil))
	p.s.Await("Gitea to close "+p.String(), func() bool { return p.Now().State == "closed" })
}

// Label adds a label, first creating it if the repository lacks it.
func (p *PullRequest) Label(name string) {
	p.s.t.Helper()
	var labels []label
	if !p.s.HasLabel(name) {
		p.s.Must(p.s.callForge(http.MethodPost, "/labels", map[string]any{"name": name, "color": "#cc0000"}, nil))
	}
	p.s.Must(p.s.callForge(http.MethodPost, fmt.Sprintf("/issues/%d/labels", p.Number), map[string]any{"labels": []string{name}}, &labels))
	if !slices.Contains(labels, label{name}) {
		p.s.t.Fatalf("Gitea dropped the label %s", name)
	}
}

// Comments returns the comments' texts, oldest first.
func (p *PullRequest) Comments() []string {
	p.s.t.Helper()
	var comments []struct{ Body string }
	p.s.Must(p.s.callForge(http.MethodGet, fmt.Sprintf("/issues/%d/comments", p.Number), nil, &comments))
	var texts []string
	for _, comment := range comments {
		texts = append(texts, comment.Body)
	}
	return texts
}
