package forge

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"
)

func (c *client) Comment(ctx context.Context, number int, subject, body string) error {
	// The subject is hashed so that it cannot end the marker.
	sum := sha256.Sum256([]byte(subject))
	marker := fmt.Sprintf("<!-- topicsync:%x -->", sum[:8])
	err := c.keepComment(ctx, number, marker, fitBody(marker+"\n\n"+body))
	return c.explainPull(ctx, err, "commenting on", number, writeIssues)
}

func (c *client) keepComment(ctx context.Context, number int, marker, body string) error {
	comments, err := listAll[*github.IssueComment](ctx, c, fmt.Sprintf("issues/%d/comments", number), url.Values{})
	if err != nil {
		return err
	}
	comments = slices.DeleteFunc(comments, func(found *github.IssueComment) bool { return !strings.HasPrefix(found.GetBody(), marker) })
	if len(comments) == 0 {
		return c.addComment(ctx, number, body)
	}
	us, err := c.account(ctx)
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

func (c *client) addComment(ctx context.Context, number int, body string) error {
	comment, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, number, &github.IssueComment{Body: &body})
	if err == nil {
		c.setAccount(comment.GetUser().GetID())
	}
	return err
}

// account returns the ID of the token's account. A workflow's token, or one
// with few scopes, may not ask: then it is 0 until we have written a comment.
func (c *client) account(ctx context.Context) (int64, error) {
	token, err := c.signer.token()
	if err != nil {
		return 0, err
	}
	c.mu.Lock()
	id, known := c.accounts[token]
	c.mu.Unlock()
	if known {
		return id, nil
	}
	user, _, err := c.api.Users.Get(ctx, "")
	if err != nil && statusOf(err) != http.StatusForbidden {
		return 0, err
	}
	c.setAccount(user.GetID())
	return user.GetID(), nil
}

func (c *client) setAccount(id int64) {
	if token, err := c.signer.token(); err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.accounts = map[string]int64{token: id}
	}
}
