package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"github.com/google/go-github/v60/github"

	"topicsync/gitsource/internal/web"
)

// client speaks GitHub's REST API, which Gitea follows but for a few points.
type client struct {
	api         *github.Client
	signer      *signer
	gitea       bool
	owner, name string
	bots        []string

	mu       sync.Mutex
	accounts map[string]int64 // by token; 0 if the token may not ask
}

// A permission is what a token needs for a request, in each forge's words.
type permission struct{ github, gitea string }

var (
	readPulls   = permission{`"Pull requests: read"`, "read:repository"}
	writePulls  = permission{`"Pull requests: write" and "Contents: read"`, "write:repository"}
	readIssues  = permission{`"Pull requests: read" and "Issues: read"`, "read:issue"}
	writeIssues = permission{`"Pull requests: write"`, "write:issue"}
)

const (
	githubPageSize = 100
	maxPages       = 500
)

// get decodes a path below the repository.
func (c *client) get(ctx context.Context, path string, into any) (*github.Response, error) {
	request, err := c.api.NewRequest(http.MethodGet, "repos/"+c.owner+"/"+c.name+"/"+path, nil)
	if err != nil {
		return nil, err
	}
	return c.api.Do(ctx, request, into)
}

// eachPage visits a list's pages in order, until visit returns false. It is
// told whether the forge announced another.
func eachPage[T any](ctx context.Context, c *client, path string, query url.Values, visit func(items []T, more bool) bool) error {
	if c.gitea {
		query.Set("limit", "50")
	} else {
		query.Set("per_page", strconv.Itoa(githubPageSize))
	}
	for page := 1; page <= maxPages; page++ {
		query.Set("page", strconv.Itoa(page))
		var items []T
		response, err := c.get(ctx, path+"?"+query.Encode(), &items)
		if err != nil {
			return err
		}
		// A full page that came from our cache may have gained a successor.
		if !visit(items, response.NextPage != 0 || !c.gitea && len(items) == githubPageSize) {
			return nil
		}
	}
	return fmt.Errorf("the list has more than %d pages", maxPages)
}

func listAll[T any](ctx context.Context, c *client, path string, query url.Values) (all []T, err error) {
	err = eachPage(ctx, c, path, query, func(items []T, more bool) bool {
		all = append(all, items...)
		return more
	})
	return all, err
}

func statusOf(err error) int {
	if refusal := (*github.ErrorResponse)(nil); errors.As(err, &refusal) {
		return refusal.Response.StatusCode
	}
	return 0
}

// explain says what was being done, what went wrong, and what to do about it.
func (c *client) explain(err error, doing string, needs permission) error {
	if err == nil {
		return nil
	}
	doing = fmt.Sprintf("%s in %s/%s on %s", doing, c.owner, c.name, c.api.BaseURL.Host)
	var (
		refusal *github.ErrorResponse
		failure *url.Error
		syntax  *json.SyntaxError
	)
	switch {
	case errors.As(err, &refusal):
		return fmt.Errorf("%s: %s", doing, c.describe(refusal, needs))
	case errors.As(err, &failure):
		err = failure.Err
	case errors.As(err, &syntax):
		return fmt.Errorf("%s: the answer is not JSON. Check forge.url and forge.type", doing)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func (c *client) describe(refusal *github.ErrorResponse, needs permission) string {
	status := refusal.Response.StatusCode
	said := fmt.Sprintf("%d %s", status, http.StatusText(status))
	if refusal.Message != "" {
		said += ": " + refusal.Message
	}
	for _, detail := range refusal.Errors {
		said += " " + detail.Message
	}
	said = web.Quote(said)
	need := "the permission " + needs.github + ", or the scope repo"
	if c.gitea {
		need = "the scope " + needs.gitea + ", and its account needs access to the repository"
	}
	switch status {
	case http.StatusUnauthorized:
		return fmt.Sprintf("the token is missing, wrong or expired. Check forge.token (%s)", said)
	case http.StatusForbidden:
		return fmt.Sprintf("the token needs %s (%s)", need, said)
	case http.StatusNotFound:
		return fmt.Sprintf("not found. Check forge.url, forge.type and forge.repository; the token needs %s (%s)", need, said)
	}
	return "the forge answered " + said
}
