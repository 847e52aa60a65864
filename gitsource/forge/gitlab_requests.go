package forge

import (
	"context"
	"errors"
	"fmt"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

func (c *gitlabClient) listRequests(ctx context.Context, filter gitlab.ListProjectMergeRequestsOptions) ([]*gitlab.BasicMergeRequest, error) {
	return listGitLab(c, func(page gitlab.ListOptions) ([]*gitlab.BasicMergeRequest, *gitlab.Response, error) {
		filter.ListOptions = page
		return c.api.MergeRequests.ListProjectMergeRequests(c.project, &filter, gitlab.WithContext(ctx))
	})
}

func (c *gitlabClient) request(ctx context.Context, number int) (*gitlab.MergeRequest, error) {
	request, _, err := c.api.MergeRequests.GetMergeRequest(c.project, int64(number), nil, gitlab.WithContext(ctx))
	return request, err
}

func (c *gitlabClient) update(ctx context.Context, number int, change gitlab.UpdateMergeRequestOptions) (*gitlab.MergeRequest, error) {
	request, _, err := c.api.MergeRequests.UpdateMergeRequest(c.project, int64(number), &change, gitlab.WithContext(ctx))
	return request, err
}

// asPull leaves it to the caller to say how one that is not open ended.
func asPull(request *gitlab.BasicMergeRequest) PullRequest {
	return PullRequest{
		Number: int(request.IID), URL: request.WebURL, State: Open,
		Branch: request.SourceBranch, Base: request.TargetBranch, Head: request.SHA,
		Fork: request.SourceProjectID != request.TargetProjectID,
	}
}

func (c *gitlabClient) ListOpen(ctx context.Context) ([]PullRequest, error) {
	found, err := c.listRequests(ctx, gitlab.ListProjectMergeRequestsOptions{State: new("opened")})
	if err != nil {
		return nil, c.explain(err, "listing merge requests")
	}
	var open []PullRequest
	for _, request := range found {
		open = append(open, asPull(request))
	}
	return inOrder(open), nil
}

// Get takes one that is "locked", as it is during a merge, for open.
func (c *gitlabClient) Get(ctx context.Context, number int) (PullRequest, error) {
	request, err := c.request(ctx, number)
	if err != nil {
		return PullRequest{}, c.explainRequest(ctx, err, "reading", number)
	}
	pull := asPull(&request.BasicMergeRequest)
	switch request.State {
	case "merged":
		pull.State, pull.EndedBy = Merged, usernameOf(request.MergeUser)
	case "closed":
		pull.EndedBy = usernameOf(request.ClosedBy)
		if pull.State, err = c.classifyClose(ctx, request); err != nil {
			return PullRequest{}, c.explain(err, fmt.Sprintf("finding out why merge request !%d was closed", number))
		}
	}
	return pull, nil
}

func usernameOf(user *gitlab.BasicUser) string {
	if user == nil {
		return ""
	}
	return user.Username
}

func (c *gitlabClient) open(ctx context.Context, draft Draft) (PullRequest, error) {
	doing := "opening a merge request from " + draft.Branch
	// GitLab would open an empty one from a branch that is not there.
	if exists, err := c.hasBranch(ctx, draft.Branch); err != nil {
		return PullRequest{}, c.explain(err, doing)
	} else if !exists {
		return PullRequest{}, c.explain(errors.New("there is no such branch"), doing)
	}
	request, _, err := c.api.MergeRequests.CreateMergeRequest(c.project, &gitlab.CreateMergeRequestOptions{
		SourceBranch: &draft.Branch, TargetBranch: &draft.Base,
		Title: new(fitTitle(draft.Title)), Description: new(gitlabText(draft.Body)),
	}, gitlab.WithContext(ctx))
	if err != nil {
		return PullRequest{}, c.explain(err, doing)
	}
	return asPull(&request.BasicMergeRequest), nil
}

func (c *gitlabClient) Edit(ctx context.Context, number int, title, body string) error {
	_, err := c.update(ctx, number, gitlab.UpdateMergeRequestOptions{Title: new(fitTitle(title)), Description: new(gitlabText(body))})
	return c.explainRequest(ctx, err, "editing", number)
}

func (c *gitlabClient) Retarget(ctx context.Context, number int, base string) error {
	_, err := c.update(ctx, number, gitlab.UpdateMergeRequestOptions{TargetBranch: &base})
	return c.explainRequest(ctx, err, "changing the target of", number)
}

func (c *gitlabClient) Close(ctx context.Context, number int) error {
	// GitLab answers 200 also when it has changed nothing, as during a merge.
	request, err := c.update(ctx, number, gitlab.UpdateMergeRequestOptions{StateEvent: new("close")})
	if err != nil {
		request, _ = c.request(ctx, number)
	}
	switch {
	case request != nil && (request.State == "closed" || request.State == "merged"):
		return nil
	case err == nil:
		err = fmt.Errorf("it is still %s", request.State)
	}
	return c.explainRequest(ctx, err, "closing", number)
}

func (c *gitlabClient) askReviewers(ctx context.Context, number int, reviewers []string) error {
	var (
		ids      []int64
		failures []error
	)
	for _, name := range reviewers {
		users, _, err := c.api.Users.ListUsers(&gitlab.ListUsersOptions{Username: &name}, gitlab.WithContext(ctx))
		if err == nil && len(users) == 0 {
			err = errors.New("there is no such user")
		}
		if failures = append(failures, c.explain(err, "asking "+name+" to review")); err == nil {
			ids = append(ids, users[0].ID)
		}
	}
	if len(ids) > 0 {
		request, err := c.update(ctx, number, gitlab.UpdateMergeRequestOptions{ReviewerIDs: &ids})
		if err == nil && len(request.Reviewers) < len(ids) {
			err = fmt.Errorf("GitLab kept %d of %d: each needs access to the project, and GitLab Free takes one", len(request.Reviewers), len(ids))
		}
		failures = append(failures, c.explain(err, "asking for reviews"))
	}
	return errors.Join(failures...)
}
