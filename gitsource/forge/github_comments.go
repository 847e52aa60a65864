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
	return c.keepComment(ctx, number, subject, body, true)
}

func (c *githubClient) Revise(ctx context.Context, number int, subject, body string) error {
	return c.keepComment(ctx, number, subject, body, false)
}

func (c *githubClient) keepComment(ctx context.Context, number int, subject, body string, mayAdd bool) error {
	marker := markerOf(subject)
	body = fitBody(marker + "\n\n" + body)
	ours, err := c.ourComment(ctx, number, marker, body)
	switch {
	case err != nil:
	case ours == nil && mayAdd:
		err = c.addComment(ctx, number, body)
	case ours != nil && !sameText(ours.GetBody(), body):
		_, _, err = c.api.Issues.EditComment(ctx, c.owner, c.name, ours.GetID(), &github.IssueComment{Body: &body})
	}
	return c.explainPull(ctx, err, "commenting on", number, writeIssues)
}

// ourComment returns our latest comment with the marker, or nil. If we cannot know our
// account, the latest passes for ours only where it has the body, and so needs no edit.
func (c *githubClient) ourComment(ctx context.Context, number int, marker, body string) (*github.IssueComment, error) {
	comments, err := listAll[*github.IssueComment](ctx, c, fmt.Sprintf("issues/%d/comments", number), url.Values{})
	marked := slices.DeleteFunc(comments, func(found *github.IssueComment) bool { return !strings.HasPrefix(found.GetBody(), marker) })
	if err != nil || len(marked) == 0 {
		return nil, err
	}
	us, err := c.us.get(func() (int64, error) { return c.account(ctx) })
	if err != nil {
		return nil, err
	}
	slices.Reverse(marked)
	if us == 0 && sameText(marked[0].GetBody(), body) {
		return marked[0], nil
	}
	if i := slices.IndexFunc(marked, func(found *github.IssueComment) bool { return found.GetUser().GetID() == us }); us != 0 && i >= 0 {
		return marked[i], nil
	}
	return nil, nil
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
	var answer struct {
		Data struct{ Viewer struct{ DatabaseID int64 } }
	}
	err := c.query(ctx, "query { viewer { databaseId } }", map[string]any{}, &answer)
	if statusOf(err) == http.StatusForbidden {
		return 0, nil
	}
	return answer.Data.Viewer.DatabaseID, err
}
