package forge

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"
)

const branchRefs = "refs/heads/"

func (c *githubClient) hasBranch(ctx context.Context, branch string) (bool, error) {
	_, err := c.get(ctx, (&url.URL{Path: "branches/" + branch}).EscapedPath(), nil)
	if statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}

// An activity is a line of the repository's log, with GitHub's fields and Gitea's.
type activity struct {
	Actor     *github.User `json:"actor"`
	Timestamp time.Time    `json:"timestamp"`

	Operation string       `json:"op_type"`
	RefName   string       `json:"ref_name"`
	User      *github.User `json:"act_user"`
	Created   time.Time    `json:"created"`
}

// deletions returns a branch's deletions since that time, as a timeline would show them. An old server has no log, and so none.
func (c *githubClient) deletions(ctx context.Context, branch string, since time.Time) (found []event, err error) {
	path, query := "activity", url.Values{"ref": {branchRefs + branch}, "activity_type": {"branch_deletion"}}
	if c.gitea { // it has no such filters
		path, query = "activities/feeds", url.Values{}
	}
	err = eachPage(ctx, c, path, query, func(newestFirst []activity, _ bool) bool {
		for _, a := range newestFirst {
			at := cmp.Or(a.Timestamp, a.Created)
			if at.Before(since) {
				return false
			}
			if !c.gitea || a.Operation == "delete_branch" && strings.TrimPrefix(a.RefName, branchRefs) == branch {
				found = append(found, event{Type: "delete_branch", Actor: a.Actor, User: a.User, CreatedAt: at})
			}
		}
		return c.gitea && len(newestFirst) > 0 // GitHub does not number these pages, and one holds enough
	})
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	return found, err
}
