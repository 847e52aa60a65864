package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"topicsync/gitsource/forge"
)

// pick returns the first for GitHub and Gitea, and the second for GitLab.
func (s Site) pick(usual, onGitLab string) string {
	if s.Type == forge.GitLab {
		return onGitLab
	}
	return usual
}

func (s Site) pullPath(number int) string {
	return fmt.Sprint(s.pick("pulls/", "merge_requests/"), number)
}

func (s Site) commentsPath(number int) string {
	return fmt.Sprintf(s.pick("issues/%d/comments", "merge_requests/%d/notes"), number)
}

func (s Site) mention(number int) string { return fmt.Sprint(s.pick("#", "!"), number) }

// Open opens a pull request from a branch into main.
func (s Site) Open(t testing.TB, branch string) {
	t.Helper()
	draft := map[string]string{s.pick("head", "source_branch"): branch, s.pick("base", "target_branch"): "main", "title": "Title"}
	s.Call(t, http.MethodPost, s.pick("pulls", "merge_requests"), draft, nil)
}

// SetState closes a pull request with "closed", and reopens it with "open".
func (s Site) SetState(t testing.TB, number int, state string) {
	t.Helper()
	event := map[string]string{"closed": "close", "open": "reopen"}[state]
	change := map[string]string{s.pick("state", "state_event"): s.pick(state, event)}
	s.Call(t, s.pick(http.MethodPatch, http.MethodPut), s.pullPath(number), change, nil)
}

// Merge merges a pull request by "merge", "squash" or "rebase". On GitLab only a squash is the reviewer's choice.
func (s Site) Merge(t testing.TB, number int, method string) {
	t.Helper()
	switch path := s.pullPath(number) + "/merge"; s.Type {
	case forge.GitHub:
		s.Call(t, http.MethodPut, path, map[string]string{"merge_method": method}, nil)
	case forge.GitLab:
		s.Call(t, http.MethodPut, path, map[string]bool{"squash": method == "squash"}, nil)
	default: // Gitea refuses while it is still checking for conflicts
		eventually(t, func() error { return s.call(http.MethodPost, path, map[string]string{"Do": method}, nil) })
	}
}

// Label puts an existing label on a pull request.
func (s Site) Label(t testing.TB, number int, name string) {
	t.Helper()
	if s.Type == forge.GitLab {
		s.Call(t, http.MethodPut, s.pullPath(number), map[string]string{"add_labels": name}, nil)
		return
	}
	s.Call(t, http.MethodPost, fmt.Sprintf("issues/%d/labels", number), map[string][]string{"labels": {name}}, nil)
}

// Comment adds a comment to a pull request.
func (s Site) Comment(t testing.TB, number int, body string) {
	t.Helper()
	s.Call(t, http.MethodPost, s.commentsPath(number), map[string]string{"body": body}, nil)
}

// Comments returns the bodies of up to a hundred of a pull request's comments, the oldest first.
func (s Site) Comments(t testing.TB, number int) (bodies []string) {
	t.Helper()
	var comments []struct{ Body string }
	s.Call(t, http.MethodGet, s.commentsPath(number)+"?per_page=100", nil, &comments)
	for _, comment := range comments {
		bodies = append(bodies, comment.Body)
	}
	if s.Type == forge.GitLab {
		slices.Reverse(bodies)
	}
	return bodies
}

// Text returns a pull request's title and body.
func (s Site) Text(t testing.TB, number int) (title, body string) {
	t.Helper()
	var text struct{ Title, Body, Description string }
	s.Call(t, http.MethodGet, s.pullPath(number), nil, &text)
	return text.Title, s.pick(text.Body, text.Description)
}

// Routing returns a pull request's labels, sorted, and who is asked to review it.
func (s Site) Routing(t testing.TB, number int) (labels, reviewers []string) {
	t.Helper()
	type named struct{ Login, Username, Name string }
	var pull struct {
		Labels     []any
		Reviewers  []named
		Users      []named `json:"requested_reviewers"`
		Teams      []named `json:"requested_teams"`
		GiteaTeams []named `json:"requested_reviewers_teams"`
	}
	s.Call(t, http.MethodGet, s.pullPath(number), nil, &pull)
	for _, label := range pull.Labels {
		if details, detailed := label.(map[string]any); detailed {
			label = details["name"]
		}
		labels = append(labels, fmt.Sprint(label))
	}
	slices.Sort(labels)
	for _, user := range append(pull.Users, pull.Reviewers...) {
		reviewers = append(reviewers, s.pick(user.Login, user.Username))
	}
	for _, team := range append(pull.Teams, pull.GiteaTeams...) {
		reviewers = append(reviewers, "team "+team.Name)
	}
	return labels, reviewers
}

// CombinedStatus returns what a commit's statuses amount to, which is what a branch's protection goes by.
func (s Site) CombinedStatus(t testing.TB, commit string) forge.StatusState {
	t.Helper()
	if s.Type != forge.GitLab {
		var combined struct{ State forge.StatusState }
		s.Call(t, http.MethodGet, "commits/"+commit+"/status", nil, &combined)
		return combined.State
	}
	var jobs []struct{ Status string }
	s.Call(t, http.MethodGet, "repository/commits/"+commit+"/statuses", nil, &jobs)
	state := forge.Success
	for _, job := range jobs {
		if job.Status != "success" && state != forge.Failure {
			state = forge.StatusState(strings.Replace(job.Status, "failed", "failure", 1))
		}
	}
	return state
}
