package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v60/github"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

// Tracer is a Forge that knows which pull request brought a commit.
type Tracer interface {
	// MergeOf returns the merged pull request behind a commit of the tracked branch. Its Number is 0 if there is none.
	MergeOf(ctx context.Context, commit string) (Merge, error)
	// Approvers returns, sorted, the accounts whose approval of a pull request stands.
	Approvers(ctx context.Context, number int) ([]string, error)
}

// Merge is a pull request that was merged.
type Merge struct {
	Number int
	URL    string
	// Author is the account that opened it.
	Author string
}

func (c *githubClient) MergeOf(ctx context.Context, commit string) (Merge, error) {
	var err error
	pulls := []*github.PullRequest{{}}
	if path := "commits/" + url.PathEscape(commit); c.gitea {
		_, err = c.get(ctx, path+"/pull", pulls[0])
	} else {
		pulls, err = listAll[*github.PullRequest](ctx, c, path+"/pulls", url.Values{})
	}
	if i := slices.IndexFunc(pulls, func(pull *github.PullRequest) bool { return pull.MergedAt != nil }); i >= 0 && err == nil {
		return Merge{Number: pulls[i].GetNumber(), URL: pulls[i].GetHTMLURL(), Author: pulls[i].GetUser().GetLogin()}, nil
	} else if c.gitea && statusOf(err) == http.StatusNotFound {
		return Merge{}, nil
	}
	return Merge{}, c.explain(err, "looking for the pull request of "+commit, readPulls)
}

func (c *githubClient) Approvers(ctx context.Context, number int) ([]string, error) {
	type review struct {
		User      *github.User
		State     string
		Dismissed bool
	}
	reviews, err := listAll[review](ctx, c, fmt.Sprintf("pulls/%d/reviews", number), url.Values{})
	var approvers []string
	for _, r := range reviews { // the oldest first
		if slices.Contains([]string{"APPROVED", "CHANGES_REQUESTED", "REQUEST_CHANGES", "DISMISSED"}, r.State) {
			approvers = slices.DeleteFunc(approvers, func(login string) bool { return login == r.User.GetLogin() })
		}
		if r.State == "APPROVED" && !r.Dismissed {
			approvers = append(approvers, r.User.GetLogin())
		}
	}
	slices.Sort(approvers)
	return approvers, c.explain(err, fmt.Sprintf("reading the reviews of pull request #%d", number), readPulls)
}

func (c *gitlabClient) MergeOf(ctx context.Context, commit string) (Merge, error) {
	requests, _, err := c.api.Commits.ListMergeRequestsByCommit(c.project, commit, gitlab.WithContext(ctx))
	if i := slices.IndexFunc(requests, func(r *gitlab.BasicMergeRequest) bool { return r.State == "merged" }); i >= 0 {
		return Merge{Number: int(requests[i].IID), URL: requests[i].WebURL, Author: usernameOf(requests[i].Author)}, nil
	}
	return Merge{}, c.explain(err, "looking for the merge request of "+commit)
}

func (c *gitlabClient) Approvers(ctx context.Context, number int) (approvers []string, err error) {
	approvals, _, err := c.api.MergeRequestApprovals.GetConfiguration(c.project, int64(number), gitlab.WithContext(ctx))
	if err != nil {
		return nil, c.explain(err, fmt.Sprintf("reading the approvals of merge request !%d", number))
	}
	for _, approval := range approvals.ApprovedBy {
		approvers = append(approvers, usernameOf(approval.User))
	}
	slices.Sort(approvers)
	return approvers, nil
}
