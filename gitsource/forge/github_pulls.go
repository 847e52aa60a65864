package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/google/go-github/v60/github"
)

func (c *githubClient) ListOpen(ctx context.Context) ([]PullRequest, error) {
	found, err := listAll[*github.PullRequest](ctx, c, "pulls", url.Values{"state": {"open"}})
	if err != nil {
		return nil, c.explain(err, "listing pull requests", readPulls)
	}
	var open []PullRequest
	for _, pull := range found {
		if pull.GetState() == "open" {
			open = append(open, c.convert(pull))
		}
	}
	return inOrder(open), nil
}

// convert leaves it to the caller to say how one that is not open ended.
func (c *githubClient) convert(pull *github.PullRequest) PullRequest {
	head, base := pull.GetHead(), pull.GetBase()
	branch := head.GetRef()
	if c.gitea && head.GetLabel() != "" { // its ref changes once the branch is gone
		branch = head.GetLabel()
	}
	return PullRequest{
		Number: pull.GetNumber(), URL: pull.GetHTMLURL(), State: Open,
		Branch: branch, Base: base.GetRef(), Head: head.GetSHA(),
		Fork: head.GetRepo().GetID() != base.GetRepo().GetID(),
	}
}

func (c *githubClient) Get(ctx context.Context, number int) (PullRequest, error) {
	pull, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	if err != nil {
		return PullRequest{}, c.explainPull(ctx, err, "reading", number, readPulls)
	}
	result := c.convert(pull)
	switch {
	case pull.GetState() == "open":
		return result, nil
	case pull.GetMerged() || pull.MergedAt != nil:
		result.State, result.EndedBy = Merged, pull.GetMergedBy().GetLogin()
	default:
		if result.State, result.EndedBy, err = c.classifyClose(ctx, pull); err != nil {
			return PullRequest{}, c.explain(err, fmt.Sprintf("finding out why pull request #%d was closed", number), readCloses)
		}
	}
	if c.gitea {
		if result.Head, err = c.lastOffered(ctx, result); err != nil {
			return PullRequest{}, c.explain(err, fmt.Sprintf("reading the head of pull request #%d", number), readPulls)
		}
	}
	return result, nil
}

// lastOffered reads the ref that Gitea freezes when a pull request ends. The
// head that it reports goes on following the branch.
func (c *githubClient) lastOffered(ctx context.Context, pull PullRequest) (string, error) {
	name := fmt.Sprintf("refs/pull/%d/head", pull.Number)
	var refs []*github.Reference
	if _, err := c.get(ctx, "git/"+name, &refs); err != nil && statusOf(err) != http.StatusNotFound {
		return "", err
	}
	for _, ref := range refs {
		if ref.GetRef() == name {
			return ref.GetObject().GetSHA(), nil
		}
	}
	return pull.Head, nil
}

// explainPull tells a missing pull request from a missing repository or permission, which are 404 too.
func (c *githubClient) explainPull(ctx context.Context, err error, verb string, number int, needs permission) error {
	if statusOf(err) == http.StatusNotFound && c.isMissing(ctx, number) {
		err = ErrNotFound
	}
	return c.explain(err, fmt.Sprintf("%s pull request #%d", verb, number), needs)
}

func (c *githubClient) isMissing(ctx context.Context, number int) bool {
	if _, err := c.ListOpen(ctx); err != nil {
		return false
	}
	_, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	return statusOf(err) == http.StatusNotFound
}

func (c *githubClient) open(ctx context.Context, draft Draft) (PullRequest, error) {
	pull, _, err := c.api.PullRequests.Create(ctx, c.owner, c.name, &github.NewPullRequest{
		Head: &draft.Branch, Base: &draft.Base,
		Title: github.String(fitTitle(draft.Title)), Body: github.String(fitBody(draft.Body)),
	})
	if err != nil {
		return PullRequest{}, c.explain(err, "opening a pull request from "+draft.Branch, writePulls)
	}
	return c.convert(pull), nil
}

func (c *githubClient) Edit(ctx context.Context, number int, title, body string) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, number,
		&github.PullRequest{Title: github.String(fitTitle(title)), Body: github.String(fitBody(body))})
	return c.explainPull(ctx, err, "editing", number, writePulls)
}

func (c *githubClient) Retarget(ctx context.Context, number int, base string) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, number, &github.PullRequest{Base: &github.PullRequestBranch{Ref: &base}})
	return c.explainPull(ctx, err, "changing the base of", number, writePulls)
}

func (c *githubClient) Close(ctx context.Context, number int) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, number, &github.PullRequest{State: github.String("closed")})
	if err == nil {
		return nil
	}
	if pull, _, _ := c.api.PullRequests.Get(ctx, c.owner, c.name, number); pull.GetState() == "closed" {
		return nil
	}
	return c.explainPull(ctx, err, "closing", number, writePulls)
}
