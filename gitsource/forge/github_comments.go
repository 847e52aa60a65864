package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"
)

func (c *githubClient) Comment(ctx context.Context, number int, subject, body string) error {
	marker := markerOf(subject)
	err := c.keepComment(ctx, number, marker, fitBody(marker+"\n\n"+body))
	return c.explainPull(ctx, err, "commenting on", number, writeIssues)
}

func (c *githubClient) keepComment(ctx context.Context, number int, marker, body string) error {
	comments, err := listAll[*github.IssueComment](ctx, c, fmt.Sprintf("issues/%d/comments", number), url.Values{})
	if err != nil {
		return err
	}
	comments = slices.DeleteFunc(comments, func(found *github.IssueComment) bool { return !strings.HasPrefix(found.GetBody(), marker) })
	if len(comments) == 0 {
		return c.addComment(ctx, number, body)
	}
	us, err := c.us.get(func() (int64, error) { return c.account(ctx) })
	if err != nil {
		return err
	}
	for _, comment := range slices.Backward(comments) {
		ours := us != 0 && comment.GetUser().GetID() == us
		switch {
		case (ours || us == 0) && sameText(comment.GetBody(), body):
			return nil
		case ours:
			_, _, err := c.api.Issues.EditComment(ctx, c.owner, c.name, comment.GetID(), &github.IssueComment{Body: &body})
			return err
		case us == 0: // not knowing whose the latest is, leave it alone
			return c.addComment(ctx, number, body)
		}
	}
	return c.addComment(ctx, number, body)
}

func (c *githubClient) addComment(ctx context.Context, number int, body string) error {
	comment, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, number, &github.IssueComment{Body: &body})
	if err == nil {
		c.us.set(comment.GetUser().GetID())
	}
	return err
}

// account returns the ID of the token's account. A Gitea token with few scopes
// may not ask: then it is 0 until we have written a comment.
func (c *githubClient) account(ctx context.Context) (int64, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	switch {
	case statusOf(err) != http.StatusForbidden:
		return user.GetID(), err
	case c.gitea:
		return 0, nil
	}
	return c.installationAccount(ctx)
}

// installationAccount asks by GraphQL, which alone tells an App's or a workflow's token whose it is.
func (c *githubClient) installationAccount(ctx context.Context) (int64, error) {
	request, err := c.api.NewRequest(http.MethodPost, "../graphql", map[string]string{"query": "query { viewer { databaseId } }"})
	if err != nil {
		return 0, err
	}
	var answer struct {
		Data struct{ Viewer struct{ DatabaseID int64 } }
	}
	if _, err = c.api.Do(ctx, request, &answer); statusOf(err) == http.StatusForbidden {
		return 0, nil
	}
	return answer.Data.Viewer.DatabaseID, err
}
