package forge

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/google/go-github/v60/github"
)

// An event has GitHub's fields and Gitea's.
type event struct {
	ID        int64        `json:"id"`
	Event     string       `json:"event"`
	Actor     *github.User `json:"actor"`
	Type      string       `json:"type"`
	User      *github.User `json:"user"`
	CreatedAt time.Time    `json:"created_at"`

	// On Gitea, what another pull request's mention of this one does, and when that was merged.
	RefAction string `json:"ref_action"`
	RefIssue  struct {
		PullRequest struct {
			MergedAt time.Time `json:"merged_at"`
		} `json:"pull_request"`
	} `json:"ref_issue"`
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
