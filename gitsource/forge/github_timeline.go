package forge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"
)

const (
	// A forge notes a deletion and the close that it causes in one go, but its
	// clock may tick between the two.
	sameAction = time.Second
	// A timeline is read a second time if its close is this new, as the deletion may be yet to appear.
	freshClose  = 3 * time.Second
	rereadDelay = 250 * time.Millisecond
	// maxLag is how long a timeline may lack the close before it is given up on.
	maxLag = 5 * time.Minute

	giteaActionsID = -2
)

// An event has GitHub's fields and Gitea's.
type event struct {
	ID        int64        `json:"id"`
	Event     string       `json:"event"`
	Actor     *github.User `json:"actor"`
	Type      string       `json:"type"`
	User      *github.User `json:"user"`
	CreatedAt time.Time    `json:"created_at"`
}

func (e event) is(names ...string) bool {
	return slices.Contains(names, e.Event) || slices.Contains(names, e.Type)
}

func (e event) closes() bool  { return e.is("closed", "close") }
func (e event) reopens() bool { return e.is("reopened", "reopen") }
func (e event) deletesBranch() bool {
	return e.is("head_ref_deleted", "base_ref_deleted", "delete_branch")
}

func (e event) account() *github.User {
	if e.Actor != nil {
		return e.Actor
	}
	return e.User
}

// classifyClose says whether a close was a person's decision. In doubt it was
// not, since a rejection changes a cluster.
func (c *githubClient) classifyClose(ctx context.Context, pull *github.PullRequest) (state State, by string, err error) {
	age := time.Since(pull.GetClosedAt().Time)
	state, by, err = c.readClose(ctx, pull.GetNumber())
	if err == nil && state != Dismissed && age < freshClose {
		if err = sleep(ctx, rereadDelay); err == nil {
			state, by, err = c.readClose(ctx, pull.GetNumber())
		}
	}
	switch {
	case err != nil || state != Open:
		return state, by, err
	case age < maxLag:
		return "", "", errors.New("it does not show the close yet")
	}
	return Dismissed, "", nil
}

// readClose returns Open if the timeline does not end in a close.
func (c *githubClient) readClose(ctx context.Context, number int) (State, string, error) {
	events, err := c.timeline(ctx, number)
	if err != nil {
		return "", "", err
	}
	for i, e := range slices.Backward(events) {
		if e.reopens() {
			events = events[i+1:]
			break
		}
	}
	i := slices.IndexFunc(events, event.closes)
	if i < 0 {
		return Open, "", nil
	}
	closer := events[i].account()
	if closer == nil || c.isBot(closer) || causedByDeletion(events[i], events) {
		return Dismissed, closer.GetLogin(), nil
	}
	return Rejected, closer.GetLogin(), nil
}

// causedByDeletion looks for a deletion before the close, or in the same
// action. One that comes later is someone tidying up after their decision.
func causedByDeletion(closing event, events []event) bool {
	return slices.ContainsFunc(events, func(e event) bool {
		after := e.CreatedAt.Sub(closing.CreatedAt)
		return e.deletesBranch() && (after < 0 || after <= sameAction && e.account().GetID() == closing.account().GetID())
	})
}

func (c *githubClient) isBot(account *github.User) bool {
	login, marked := strings.CutSuffix(account.GetLogin(), "[bot]")
	return marked || account.GetType() == "Bot" || c.gitea && account.GetID() == giteaActionsID || isListed(login, c.bots)
}

func (c *githubClient) timeline(ctx context.Context, number int) (events []event, err error) {
	err = eachPage(ctx, c, fmt.Sprintf("issues/%d/timeline", number), url.Values{}, func(page []event, more bool) bool {
		if c.gitea { // it announces no next page, and shortens pages by what it hides
			more = len(page) > 0 && (len(events) == 0 || page[0].ID != events[0].ID)
			if !more {
				return false
			}
		}
		events = append(events, page...)
		return more
	})
	return events, err
}
