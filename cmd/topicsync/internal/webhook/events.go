package webhook

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// event holds what is read of any forge's push or pull request.
type event struct {
	Ref string

	// GitHub and Gitea.
	Action      string
	PullRequest struct{ Head struct{ Ref string } } `json:"pull_request"`

	// GitLab.
	Attributes struct {
		Action       string
		SourceBranch string `json:"source_branch"`
	} `json:"object_attributes"`
	Changes struct{ Labels json.RawMessage }
}

// matters leaves out comments, statuses and our own pushes, so that a pass does not cause another.
func (r *Receiver) matters(header http.Header, payload []byte) (bool, error) {
	var e event
	switch cmp.Or(header.Get("X-Gitea-Event"), header.Get("X-GitHub-Event"), header.Get("X-Gitlab-Event")) {
	case "push", "Push Hook":
		err := json.Unmarshal(payload, &e)
		branch, isBranch := strings.CutPrefix(e.Ref, "refs/heads/")
		return isBranch && !strings.HasPrefix(branch, r.prefix), err
	case "pull_request", "Merge Request Hook":
		err := json.Unmarshal(payload, &e)
		return e.decides() || e.proposes() && !strings.HasPrefix(cmp.Or(e.PullRequest.Head.Ref, e.Attributes.SourceBranch), r.prefix), err
	case "merge_group": // GitHub's merge queue waits for a status
		err := json.Unmarshal(payload, &e)
		return e.Action == "checks_requested", err
	}
	return false, nil
}

func (e event) action() string { return cmp.Or(e.Action, e.Attributes.Action) }

// decides reports whether the event can be a person's answer to a review.
func (e event) decides() bool {
	switch e.action() {
	case "closed", "reopened", "labeled", "label_updated", "close", "reopen", "merge":
		return true
	}
	return e.action() == "update" && e.Changes.Labels != nil
}

// proposes reports whether the event can change what a pull request would do. An edit can change its base.
func (e event) proposes() bool {
	switch e.action() {
	case "opened", "synchronize", "synchronized", "edited", "open", "update":
		return true
	}
	return false
}
