package forge

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

var gitlabStates = map[StatusState]gitlab.BuildStateValue{Pending: gitlab.Pending, Success: gitlab.Success, Failure: gitlab.Failed}

func (c *gitlabClient) GetStatus(ctx context.Context, commit, name string) (Status, error) {
	gates, err := c.gatesOf(ctx, commit)
	if err != nil {
		return Status{Name: name}, err
	}
	var agreed Status
	for i, at := range gates {
		status, err := c.statusAt(ctx, at, name)
		if err != nil || i > 0 && status != agreed {
			return Status{Name: name}, c.explain(err, "reading the statuses of "+commit)
		}
		agreed = status
	}
	return agreed, nil
}

func (c *gitlabClient) statusAt(ctx context.Context, at gate, name string) (Status, error) {
	found, err := listGitLab(c, func(page gitlab.ListOptions) ([]*gitlab.CommitStatus, *gitlab.Response, error) {
		filter := gitlab.GetCommitStatusesOptions{ListOptions: page, Name: &name, Ref: at.ref, PipelineID: at.pipeline}
		return c.api.Commits.GetCommitStatuses(c.project, at.commit, &filter, gitlab.WithContext(ctx))
	})
	if err != nil || len(found) == 0 {
		return Status{Name: name}, err
	}
	// Each of the commit's pipelines may have one.
	latest := slices.MaxFunc(found, func(a, b *gitlab.CommitStatus) int { return cmp.Compare(a.ID, b.ID) })
	status := Status{Name: name, State: Pending, Description: latest.Description, URL: latest.TargetURL}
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
	gates, err := c.gatesOf(ctx, commit)
	for _, at := range gates {
		err = cmp.Or(err, c.explain(c.setStatusAt(ctx, at, status.Fit()), "setting the status "+status.Name+" of "+commit))
	}
	return err
}

func (c *gitlabClient) setStatusAt(ctx context.Context, at gate, status Status) error {
	options := gitlab.SetCommitStatusOptions{Name: &status.Name, Description: &status.Description, TargetURL: orNil(status.URL), Ref: at.ref, PipelineID: at.pipeline}
	post := func(state gitlab.BuildStateValue) error {
		options.State = state
		_, _, err := c.api.Commits.SetCommitStatus(c.project, at.commit, &options, gitlab.WithContext(ctx))
		return err
	}
	err := post(gitlabStates[status.State])
	// A status is a job, which cannot go from pending to pending. It has to end before another starts.
	if gitlabStatusOf(err) == http.StatusBadRequest && strings.Contains(err.Error(), "Cannot transition status") {
		if present, err := c.statusAt(ctx, at, status.Name); err != nil || present == status {
			return err
		}
		if err = post(gitlab.Canceled); err == nil {
			err = post(gitlabStates[status.State])
		}
	}
	return err
}
