package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

var gitlabStates = map[StatusState]gitlab.BuildStateValue{Pending: gitlab.Pending, Success: gitlab.Success, Failure: gitlab.Failed}

func (c *gitlabClient) GetStatus(ctx context.Context, commit, name string) (Status, error) {
	// Each of the commit's pipelines may have one.
	found, err := listGitLab(c, func(page gitlab.ListOptions) ([]*gitlab.CommitStatus, *gitlab.Response, error) {
		return c.api.Commits.GetCommitStatuses(c.project, commit, &gitlab.GetCommitStatusesOptions{ListOptions: page, Name: &name}, gitlab.WithContext(ctx))
	})
	if err != nil || len(found) == 0 {
		return Status{Name: name}, c.explain(err, "reading the statuses of "+commit)
	}
	latest := slices.MaxFunc(found, func(a, b *gitlab.CommitStatus) int { return cmp.Compare(a.ID, b.ID) })
	status := Status{Name: name, State: Pending, Description: latest.Description}
	switch gitlab.BuildStateValue(latest.Status) {
	case gitlab.Success:
		status.State = Success
	case gitlab.Failed:
		status.State = Failure
	case gitlab.Canceled, gitlab.Skipped: // no verdict, and none to come
		status = Status{Name: name}
	default:
	}
	return status, nil
}

func (c *gitlabClient) SetStatus(ctx context.Context, commit string, status Status) error {
	status = status.Fit()
	options := gitlab.SetCommitStatusOptions{Name: &status.Name, Description: &status.Description}
	post := func(state gitlab.BuildStateValue) error {
		options.State = state
		_, _, err := c.api.Commits.SetCommitStatus(c.project, commit, &options, gitlab.WithContext(ctx))
		return err
	}
	err := post(gitlabStates[status.State])
	if gitlabStatusOf(err) == http.StatusNotFound { // a fork's commit is on none of our branches
		if options.Ref = c.offeringRef(ctx, commit); options.Ref != nil {
			err = post(gitlabStates[status.State])
		}
	}
	// A status is a job, which cannot go from pending to pending. It has to end before another starts.
	if gitlabStatusOf(err) == http.StatusBadRequest && strings.Contains(err.Error(), "Cannot transition status") {
		if present, err := c.GetStatus(ctx, commit, status.Name); err != nil || present == status {
			return err
		}
		if err = post(gitlab.Canceled); err == nil {
			err = post(gitlabStates[status.State])
		}
	}
	return c.explain(err, "setting the status "+status.Name+" of "+commit)
}

// offeringRef returns the ref of the open merge request whose head is the commit, or nil.
func (c *gitlabClient) offeringRef(ctx context.Context, commit string) *string {
	open, _ := c.ListOpen(ctx)
	if i := slices.IndexFunc(open, func(pull PullRequest) bool { return pull.Head == commit }); i >= 0 {
		return new(fmt.Sprintf("refs/merge-requests/%d/head", open[i].Number))
	}
	return nil
}
