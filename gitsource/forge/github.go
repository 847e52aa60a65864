package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/go-github/v60/github"

	"topicsync/gitsource/internal/web"
)

// A githubClient speaks GitHub's REST API, which Gitea follows but for a few points.
type githubClient struct {
	creator
	api         *github.Client
	gitea       bool
	owner, name string
	bots        []string
	pageSize    int
	us          accountMemo
}

var repositoryName = regexp.MustCompile(`^([\w.-]*\w[\w.-]*)/([\w.-]*\w[\w.-]*)$`)

func newGitHub(cfg Config) (*githubClient, error) {
	conn, err := connect(cfg)
	if err != nil {
		return nil, err
	}
	name := repositoryName.FindStringSubmatch(cfg.Repository)
	if name == nil {
		return nil, errors.New("forge.repository must have the form owner/name")
	}
	api := github.NewClient(conn.client)
	api.BaseURL, api.UserAgent = conn.api, userAgent
	c := &githubClient{api: api, gitea: cfg.Type == Gitea, owner: name[1], name: name[2], bots: cfg.Bots, us: accountMemo{signer: conn.signer}}
	c.pageSize = cmp.Or(cfg.PageSize, mostPerPage[cfg.Type])
	c.creator = newCreator(c, cfg)
	return c, nil
}

// A permission is what a token needs for a request, in each forge's words.
type permission struct{ github, gitea string }

var (
	readPulls   = permission{`"Pull requests: read"`, "read:repository"}
	writePulls  = permission{`"Pull requests: write" and "Contents: read"`, "write:repository"}
	readIssues  = permission{`"Pull requests: read" and "Issues: read"`, "read:issue"}
	readCloses  = permission{`"Pull requests: read", "Issues: read" and "Contents: read"`, "read:issue and read:repository"}
	writeIssues = permission{`"Pull requests: write"`, "write:issue"}
)

// get decodes a path below the repository.
func (c *githubClient) get(ctx context.Context, path string, into any) (*github.Response, error) {
	request, err := c.api.NewRequest(http.MethodGet, "repos/"+c.owner+"/"+c.name+"/"+path, nil)
	if err != nil {
		return nil, err
	}
	return c.api.Do(ctx, request, into)
}

// post sends JSON to a path below the repository.
func (c *githubClient) post(ctx context.Context, path string, body any) error {
	request, err := c.api.NewRequest(http.MethodPost, "repos/"+c.owner+"/"+c.name+"/"+path, body)
	if err == nil {
		_, err = c.api.Do(ctx, request, nil)
	}
	return err
}

// query asks GitHub's GraphQL API, which lies beside the REST API.
func (c *githubClient) query(ctx context.Context, query string, variables map[string]any, into any) error {
	request, err := c.api.NewRequest(http.MethodPost, "../graphql", map[string]any{"query": query, "variables": variables})
	if err == nil {
		_, err = c.api.Do(ctx, request, into)
	}
	return err
}

// eachPage visits a list's pages in order, until visit returns false. It is
// told whether the forge announced another.
func eachPage[T any](ctx context.Context, c *githubClient, path string, query url.Values, visit func(items []T, more bool) bool) error {
	if c.gitea {
		query.Set("limit", strconv.Itoa(c.pageSize))
	} else {
		query.Set("per_page", strconv.Itoa(c.pageSize))
	}
	for page := 1; page <= maxPages; page++ {
		query.Set("page", strconv.Itoa(page))
		var items []T
		response, err := c.get(ctx, path+"?"+query.Encode(), &items)
		if err != nil {
			return err
		}
		// A full page that came from our cache may have gained a successor.
		if !visit(items, response.NextPage != 0 || !c.gitea && len(items) == c.pageSize) {
			return nil
		}
	}
	return fmt.Errorf("the list has more than %d pages", maxPages)
}

func listAll[T any](ctx context.Context, c *githubClient, path string, query url.Values) (all []T, err error) {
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
func (c *githubClient) explain(err error, doing string, needs permission) error {
	if err == nil {
		return nil
	}
	doing = fmt.Sprintf("%s in %s/%s on %s", doing, c.owner, c.name, c.api.BaseURL.Host)
	if refusal, refused := errors.AsType[*github.ErrorResponse](err); refused {
		return answered(refusal.Response.StatusCode, fmt.Errorf("%s: %s", doing, c.describe(refusal, needs)))
	}
	return explainFailure(err, doing)
}

func (c *githubClient) describe(refusal *github.ErrorResponse, needs permission) string {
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
		if strings.Contains(refusal.Message, "Actions is not permitted to create") {
			return fmt.Sprintf(`turn on "Allow GitHub Actions to create and approve pull requests" under Settings, Actions, General, `+
				"or use another token than GITHUB_TOKEN (%s)", said)
		}
		return fmt.Sprintf("the token needs %s (%s)", need, said)
	case http.StatusNotFound:
		return fmt.Sprintf("not found. Check forge.url, forge.type and forge.repository; the token needs %s (%s)", need, said)
	}
	return "the forge answered " + said
}
