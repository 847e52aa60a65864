package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// OpenPull commits the files to a new branch, and opens a pull request from it.
func (s *Scenario) OpenPull(branch string, files ...File) *PullRequest {
	s.t.Helper()
	s.Repo.CommitTo(branch, files...)
	return s.openPull(branch)
}

func (s *Scenario) openPull(head string) *PullRequest {
	s.t.Helper()
	pull := &PullRequest{s: s}
	s.Must(s.callForge(http.MethodPost, "/pulls", map[string]any{"head": head, "base": "main", "title": "Change topics"}, pull))
	return pull
}

// OpenPullAsBot opens a pull request from a branch that is there, with topicsync's account.
func (s *Scenario) OpenPullAsBot(branch, title, body string) *PullRequest {
	s.t.Helper()
	pull, draft := &PullRequest{s: s}, map[string]any{"head": branch, "base": "main", "title": title, "body": body}
	s.Must(s.Gitea.API(s.t.Context(), s.Gitea.Bot, http.MethodPost, "/repos/"+s.project+"/pulls", draft, pull))
	return pull
}

// OpenPullFromFork is OpenPull from a fork that an organisation owns.
func (s *Scenario) OpenPullFromFork(branch string, files ...File) *PullRequest {
	s.t.Helper()
	owner := s.ID + "-forks"
	s.Must(s.Gitea.API(s.t.Context(), s.Gitea.Reviewer, http.MethodPost, "/orgs", map[string]any{"username": owner}, nil))
	s.Must(s.callForge(http.MethodPost, "/forks", map[string]any{"organization": owner}, nil))
	s.Repo.Git("remote", "set-url", "origin", s.Gitea.URL+"/"+owner+"/"+s.ID+".git")
	s.Repo.CommitTo(branch, files...)
	s.Repo.Git("remote", "set-url", "origin", s.Gitea.URL+"/"+s.project+".git")
	return s.openPull(owner + ":" + branch)
}

// A Status is a mark on a commit.
type Status struct {
	ID          int
	Name        string `json:"context"`
	State       string `json:"status"`
	Description string
	URL         string `json:"target_url"`
}

// Statuses returns every status of that name that a commit has had, oldest first.
func (s *Scenario) Statuses(commit, name string) (all []Status) {
	s.t.Helper()
	s.Must(s.callForge(http.MethodGet, "/commits/"+commit+"/statuses?limit=50", nil, &all))
	slices.SortFunc(all, func(a, b Status) int { return a.ID - b.ID })
	return slices.DeleteFunc(all, func(status Status) bool { return status.Name != name })
}

// Statuses is Scenario.Statuses for the pull request's head.
func (p *PullRequest) Statuses(name string) []Status {
	p.s.t.Helper()
	var now struct{ Head struct{ SHA string } }
	p.s.Must(p.s.callForge(http.MethodGet, p.path(), nil, &now))
	return p.s.Statuses(now.Head.SHA, name)
}

// Render returns the HTML that Gitea makes of a comment in this repository.
func (s *Scenario) Render(comment string) (html string) {
	s.t.Helper()
	request := map[string]any{"Mode": "comment", "Context": "/" + s.project, "Text": comment}
	s.Must(s.Gitea.API(s.t.Context(), s.Gitea.Reviewer, http.MethodPost, "/markdown", request, &html))
	return html
}

// Referenced reports whether Gitea has noted a reference to the pull request from anywhere.
func (p *PullRequest) Referenced() bool {
	p.s.t.Helper()
	type event struct{ Type string }
	var timeline []event
	p.s.Must(p.s.callForge(http.MethodGet, fmt.Sprintf("/issues/%d/timeline", p.Number), nil, &timeline))
	return slices.ContainsFunc(timeline, func(e event) bool { return strings.HasSuffix(e.Type, "_ref") })
}

// AddWebhook has Gitea send pushes and pull requests to the controller, as json or as a form.
func (c *Controller) AddWebhook(secret, contentType string) {
	c.s.t.Helper()
	c.s.Must(c.s.callForge(http.MethodPost, "/hooks", map[string]any{
		"type": "gitea", "active": true, "events": []string{"push", "pull_request"},
		"config": map[string]string{"url": "http://" + c.Address + "/webhook", "content_type": contentType, "secret": secret},
	}, nil))
}

// ForgeReads counts topicsync's reads of the forge's API so far.
func (s *Scenario) ForgeReads() int {
	s.proxy.mu.Lock()
	defer s.proxy.mu.Unlock()
	return s.proxy.reads
}

// RequireCodeOwners has Gitea refuse a merge into main until each code owner has approved. A push still goes through.
func (s *Scenario) RequireCodeOwners() {
	s.t.Helper()
	s.Must(s.callForge(http.MethodPost, "/branch_protections", map[string]any{"rule_name": "main", "enable_push": true, "block_on_official_review_requests": true}, nil))
}

// Asked returns the accounts that have been asked to review.
func (p *PullRequest) Asked() (logins []string) {
	p.s.t.Helper()
	var now struct {
		Reviewers []struct{ Login string } `json:"requested_reviewers"`
	}
	p.s.Must(p.s.callForge(http.MethodGet, p.path(), nil, &now))
	for _, reviewer := range now.Reviewers {
		logins = append(logins, reviewer.Login)
	}
	return logins
}

// Approve is the reviewer's approval.
func (p *PullRequest) Approve() {
	p.s.t.Helper()
	p.s.Must(p.s.callForge(http.MethodPost, p.path()+"/reviews", map[string]any{"event": "APPROVED"}, nil))
}

// TryMerge returns what Gitea says against a merge, once it has checked for conflicts.
func (p *PullRequest) TryMerge() (err error) {
	p.s.t.Helper()
	p.s.Await("Gitea to check "+p.String(), func() bool {
		err = p.s.callForge(http.MethodPost, p.path()+"/merge", map[string]any{"Do": "merge"}, nil)
		return err == nil || !strings.Contains(err.Error(), "try again later")
	})
	return err
}
