package forge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"

	"topicsync/gitsource/internal/web"
)

const (
	// A forge notes a deletion and the close that it causes in one go, but its
	// clock may tick between the two.
	sameAction = time.Second
	// A timeline is read a second time if its close is this new, as the deletion may be yet to appear.
	freshClose  = 3 * time.Second
	rereadDelay = 250 * time.Millisecond
	// maxLag is how long a forge may take to show a close and its cause, before it is given up on.
	maxLag = 5 * time.Minute

	giteaActionsID = -2
)

// classifyClose says whether a close was a person's decision. In doubt it was
// not, since a rejection changes a cluster.
func (c *githubClient) classifyClose(ctx context.Context, pull *github.PullRequest) (state State, by string, err error) {
	age := time.Since(pull.GetClosedAt().Time)
	state, by, err = c.readClose(ctx, pull)
	if err == nil && state != Dismissed && age < freshClose {
		if err = sleep(ctx, rereadDelay); err == nil {
			state, by, err = c.readClose(ctx, pull)
		}
	}
	switch {
	case err != nil || state != Open:
		return state, by, err
	case age < maxLag:
		return "", "", errors.New("the forge does not show that yet")
	}
	return Dismissed, by, nil
}

// readClose returns Open if the forge does not show the close, or what may have caused it, yet.
func (c *githubClient) readClose(ctx context.Context, pull *github.PullRequest) (State, string, error) {
	all, err := c.timeline(ctx, pull.GetNumber())
	if err != nil {
		return "", "", err
	}
	events, opened := all, pull.GetCreatedAt().Time
	for i, e := range slices.Backward(all) {
		if e.reopens() {
			events, opened = all[i+1:], e.CreatedAt
			break
		}
	}
	i := slices.IndexFunc(events, event.closes)
	if i < 0 {
		return Open, "", nil
	}
	closing, closer := events[i], events[i].account()
	if closer == nil || c.isBot(closer) || causedByDeletion(closing, events) || causedByMerge(closing, opened, all) {
		return Dismissed, closer.GetLogin(), nil
	}
	state, err := c.checkBranches(ctx, c.convert(pull), opened, closing)
	if err == nil && state == Rejected && !c.gitea {
		state, err = c.checkCloser(ctx, pull.GetNumber())
	}
	return state, closer.GetLogin(), err
}

// causedByDeletion looks for a deletion before the close, or in the same
// action. One that comes later is someone tidying up after their decision.
func causedByDeletion(closing event, events []event) bool {
	return slices.ContainsFunc(events, func(e event) bool {
		after := e.CreatedAt.Sub(closing.CreatedAt)
		return e.deletesBranch() && (after < 0 || after <= sameAction && e.account().GetID() == closing.account().GetID())
	})
}

// causedByMerge looks for Gitea's trace of "Fixes #1" in a pull request that was merged just before.
func causedByMerge(closing event, opened time.Time, events []event) bool {
	return slices.ContainsFunc(events, func(e event) bool {
		merged := e.RefIssue.PullRequest.MergedAt
		before := closing.CreatedAt.Sub(merged)
		return e.RefAction == "closes" && !merged.Before(opened) && before >= -sameAction && before < maxLag
	})
}

// checkBranches asks the repository's own log when a branch was deleted. A timeline
// may note that late, and Forgejo's and older Gitea's do not note it at all.
func (c *githubClient) checkBranches(ctx context.Context, pull PullRequest, opened time.Time, closing event) (State, error) {
	branches := []string{pull.Base, pull.Branch}
	if pull.Fork {
		branches = branches[:1] // a fork's log is not ours to read
	}
	since := slices.MaxFunc([]time.Time{opened, closing.CreatedAt.Add(-maxLag)}, time.Time.Compare)
	for _, branch := range branches {
		exists, err := c.hasBranch(ctx, branch)
		if err != nil {
			return "", err
		}
		deletions, err := c.deletions(ctx, branch, since)
		// Another's deletion would have closed it in their name, so it was of an earlier branch of that name.
		deletions = slices.DeleteFunc(deletions, func(e event) bool {
			return e.CreatedAt.Before(closing.CreatedAt) && e.account().GetID() != closing.account().GetID()
		})
		switch {
		case err != nil || causedByDeletion(closing, deletions):
			return Dismissed, err
		case !exists && len(deletions) == 0:
			return Open, nil
		}
	}
	return Rejected, nil
}

// checkCloser asks GitHub whether "Fixes #1" in a commit or a pull request closed it. Only GraphQL tells of both.
func (c *githubClient) checkCloser(ctx context.Context, number int) (State, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) { pullRequest(number: $number) {
		timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) { nodes { ... on ClosedEvent { closer { __typename } } } } } } }`
	var answer struct {
		Data struct {
			Repository struct {
				PullRequest struct {
					TimelineItems struct{ Nodes []struct{ Closer *struct{} } }
				}
			}
		}
		Errors []struct{ Message string }
	}
	err := c.query(ctx, query, map[string]any{"owner": c.owner, "name": c.name, "number": number}, &answer)
	switch closes, failed := answer.Data.Repository.PullRequest.TimelineItems.Nodes, len(answer.Errors) > 0; {
	case err != nil:
		return "", err
	case len(closes) == 0 && failed:
		return "", fmt.Errorf("the forge answered %s", web.Quote(answer.Errors[0].Message))
	case len(closes) == 0:
		return Open, nil
	case closes[0].Closer != nil || failed: // it may be in a repository that we cannot read
		return Dismissed, nil
	}
	return Rejected, nil
}

func (c *githubClient) isBot(account *github.User) bool {
	login, marked := strings.CutSuffix(account.GetLogin(), "[bot]")
	return marked || account.GetType() == "Bot" || c.gitea && account.GetID() == giteaActionsID || isListed(login, c.bots)
}
