package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v60/github"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

type mergeRequest struct {
	gitlab.BasicMergeRequest
	notes []*gitlab.Note // the newest first
}

func (g *GitLab) offer(r *mergeRequest, commit string) {
	if r.SHA = commit; commit != "" {
		g.git("update-ref", r.ref("head"), commit)
	}
}

func (r *mergeRequest) close(by *github.User) {
	r.State, r.ClosedBy, r.ClosedAt = "closed", basicUser(by), new(time.Now())
}

func (g *GitLab) onRequest(handle func(call, *mergeRequest) answer) func(call) answer {
	return func(c call) answer {
		iid, err := strconv.Atoi(c.PathValue("iid"))
		if err != nil || iid < 1 || iid > len(g.mergeRequests) {
			return notFound
		}
		return handle(c, g.mergeRequests[iid-1])
	}
}

func splitLabels(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

func (g *GitLab) listRequests(c call) answer {
	state, labels := c.URL.Query().Get("state"), splitLabels(c.URL.Query().Get("labels"))
	var found []*mergeRequest
	for _, r := range slices.Backward(g.mergeRequests) {
		lacksLabel := slices.ContainsFunc(labels, func(name string) bool { return !slices.Contains(r.Labels, name) })
		if (state == "" || state == "all" || state == r.State) && !lacksLabel {
			found = append(found, r)
		}
	}
	return offsetPaged(c, found)
}

func (g *GitLab) listRequestsOfCommit(c call) answer {
	sha := c.PathValue("sha")
	return offsetPaged(c, slices.DeleteFunc(slices.Clone(g.mergeRequests), func(r *mergeRequest) bool { return r.SHA != sha && r.MergeCommitSHA != sha }))
}

func (g *GitLab) getRequest(_ call, r *mergeRequest) answer {
	return answer{http.StatusOK, struct {
		*mergeRequest
		HeadPipeline *gitlab.Pipeline `json:"head_pipeline"`
	}{r, g.headPipeline(r)}}
}

// A requestEdit is what may be sent to open a merge request or to change one.
type requestEdit struct {
	Title, Description *string
	SourceBranch       string   `json:"source_branch"`
	TargetBranch       string   `json:"target_branch"`
	StateEvent         string   `json:"state_event"`
	AddLabels          string   `json:"add_labels"`
	ReviewerIDs        *[]int64 `json:"reviewer_ids"`
}

func (e requestEdit) problem() string {
	switch {
	case e.Title != nil && (*e.Title == "" || utf8.RuneCountInString(*e.Title) > 255):
		return "title is blank or too long (maximum is 255 characters)"
	case e.Description != nil && len(*e.Description) > 1<<20:
		return "description is too long (maximum is 1048576 characters)"
	}
	return ""
}

// createRequest does not mind a missing source branch, nor one without changes.
func (g *GitLab) createRequest(c call) answer {
	var edit requestEdit
	if !c.decode(&edit) || edit.Title == nil {
		return malformed
	}
	if problem := edit.problem(); problem != "" {
		return refuse(http.StatusBadRequest, problem)
	}
	for _, r := range g.mergeRequests {
		if r.State == "opened" && r.SourceBranch == edit.SourceBranch && r.TargetBranch == edit.TargetBranch {
			said := fmt.Sprintf("Another open merge request already exists for this source branch: !%d", r.IID)
			return answer{http.StatusConflict, map[string][]string{"message": {said}}}
		}
	}
	iid := int64(len(g.mergeRequests) + 1)
	r := &mergeRequest{BasicMergeRequest: gitlab.BasicMergeRequest{
		ID: 1000 + iid, IID: iid, State: "opened", Author: basicUser(c.user), WebURL: fmt.Sprintf("%s/%s/-/merge_requests/%d", g.URL, project, iid),
		SourceBranch: edit.SourceBranch, TargetBranch: edit.TargetBranch, SourceProjectID: projectID, TargetProjectID: projectID,
	}}
	g.offer(r, g.repo.Tip(r.SourceBranch))
	g.mergeRequests = append(g.mergeRequests, r)
	g.apply(edit, r, c.user)
	return answer{http.StatusCreated, r}
}

func (g *GitLab) updateRequest(c call, r *mergeRequest) answer {
	var edit requestEdit
	if !c.decode(&edit) {
		return malformed
	}
	if problem := edit.problem(); problem != "" {
		return refuse(http.StatusBadRequest, problem)
	}
	g.apply(edit, r, c.user)
	return answer{http.StatusOK, r}
}

// apply ignores a change of state that is not possible.
func (g *GitLab) apply(edit requestEdit, r *mergeRequest, by *github.User) {
	r.TargetBranch = cmp.Or(edit.TargetBranch, r.TargetBranch)
	if edit.Title != nil {
		r.Title = *edit.Title
	}
	if edit.Description != nil {
		r.Description = g.runQuickActions(*edit.Description)
	}
	for _, name := range splitLabels(edit.AddLabels) {
		if g.ensureLabel(name); !slices.Contains(r.Labels, name) {
			r.Labels = append(r.Labels, name)
		}
	}
	if edit.ReviewerIDs != nil {
		r.Reviewers = nil
		for _, id := range *edit.ReviewerIDs {
			r.Reviewers = append(r.Reviewers, basicUser(accountByID(id)))
		}
	}
	switch {
	case edit.StateEvent == "close" && r.State == "opened":
		r.close(by)
	case edit.StateEvent == "reopen" && r.State == "closed":
		r.State, r.ClosedBy, r.ClosedAt = "opened", nil, nil
		g.offer(r, g.repo.Tip(r.SourceBranch))
	}
	r.UpdatedAt = new(time.Now())
}

func (g *GitLab) mergeRequest(c call, r *mergeRequest) answer {
	var options struct{ Squash bool }
	if !c.decode(&options) {
		return malformed
	}
	method := "merge"
	if options.Squash {
		method = "squash"
	}
	if r.State != "opened" || g.merge(r.SHA, r.TargetBranch, r.TargetBranch, method, r.Title) != nil {
		return refuse(http.StatusMethodNotAllowed, "405 Method Not Allowed")
	}
	r.State, r.MergeUser, r.MergedAt = "merged", basicUser(c.user), new(time.Now())
	r.MergeCommitSHA = g.repo.Tip(r.TargetBranch)
	g.followBranches(c.user)
	return answer{http.StatusOK, r}
}
