package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"

	"topicsync/gitsource/internal/web"
)

// A gitlabClient speaks GitLab's REST API. A merge request's number is its IID.
type gitlabClient struct {
	creator
	api      *gitlab.Client
	project  string
	bots     []string
	pageSize int
	us       accountMemo
}

var projectPath = regexp.MustCompile(`^[\w.-]*\w[\w.-]*(/[\w.-]*\w[\w.-]*)+$`)

func newGitLab(cfg Config) (*gitlabClient, error) {
	conn, err := connect(cfg)
	if err != nil {
		return nil, err
	}
	if !projectPath.MatchString(cfg.Repository) {
		return nil, errors.New("forge.repository must have the form group/name or group/subgroup/name")
	}
	// The connection signs in, retries and obeys rate limits.
	api, err := gitlab.NewAuthSourceClient(gitlab.Unauthenticated{},
		gitlab.WithBaseURL(conn.api.String()), gitlab.WithHTTPClient(conn.client), gitlab.WithUserAgent(userAgent),
		gitlab.WithoutRetries(), gitlab.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)),
		gitlab.WithURLWarningLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return nil, err
	}
	c := &gitlabClient{api: api, project: cfg.Repository, bots: cfg.Bots, us: accountMemo{signer: conn.signer}}
	c.pageSize = cmp.Or(cfg.PageSize, mostPerPage[GitLab])
	c.creator = newCreator(c, cfg)
	return c, nil
}

type gitlabList[T any] func(page gitlab.ListOptions) ([]T, *gitlab.Response, error)

// walkGitLab visits a list's items in order, until visit returns false.
func walkGitLab[T any](c *gitlabClient, list gitlabList[T], visit func(T) bool) error {
	for page := int64(1); page <= maxPages; page++ {
		items, response, err := list(gitlab.ListOptions{Page: page, PerPage: int64(c.pageSize)})
		if err != nil {
			return err
		}
		for _, item := range items {
			if !visit(item) {
				return nil
			}
		}
		// A full page that came from our cache may have gained a successor.
		if response.NextPage == 0 && len(items) < c.pageSize {
			return nil
		}
	}
	return fmt.Errorf("the list has more than %d pages", maxPages)
}

func listGitLab[T any](c *gitlabClient, list gitlabList[T]) (all []T, err error) {
	err = walkGitLab(c, list, func(item T) bool {
		all = append(all, item)
		return true
	})
	return all, err
}

func gitlabStatusOf(err error) int {
	if refusal, refused := errors.AsType[*gitlab.ErrorResponse](err); refused {
		return refusal.StatusCode
	}
	return 0
}

// explain says what was being done, what went wrong, and what to do about it.
func (c *gitlabClient) explain(err error, doing string) error {
	if err == nil {
		return nil
	}
	doing = fmt.Sprintf("%s in %s on %s", doing, c.project, c.api.BaseURL().Host)
	if refusal, refused := errors.AsType[*gitlab.ErrorResponse](err); refused {
		return answered(refusal.StatusCode, fmt.Errorf("%s: %s", doing, c.describe(refusal)))
	}
	return explainFailure(err, doing)
}

func (*gitlabClient) describe(refusal *gitlab.ErrorResponse) string {
	const need = "the token needs the scope api and the role Developer"
	said := web.Quote(fmt.Sprintf("%d: %s", refusal.StatusCode, refusal.Message))
	switch refusal.StatusCode {
	case http.StatusUnauthorized:
		return fmt.Sprintf("the token is missing, wrong or expired. Check forge.token (%s)", said)
	case http.StatusForbidden:
		return fmt.Sprintf("%s, and for a status the right to merge into the commit's branch (%s)", need, said)
	case http.StatusNotFound:
		return fmt.Sprintf("not found. Check forge.url, forge.type and forge.repository; %s (%s)", need, said)
	}
	return "the forge answered " + said
}

// explainRequest tells a missing merge request from a missing project or permission, which are 404 too.
func (c *gitlabClient) explainRequest(ctx context.Context, err error, verb string, number int) error {
	if gitlabStatusOf(err) == http.StatusNotFound && c.isMissing(ctx, number) {
		err = ErrNotFound
	}
	return c.explain(err, fmt.Sprintf("%s merge request !%d", verb, number))
}

func (c *gitlabClient) isMissing(ctx context.Context, number int) bool {
	if _, err := c.ListOpen(ctx); err != nil {
		return false
	}
	_, err := c.request(ctx, number)
	return gitlabStatusOf(err) == http.StatusNotFound
}

var leadingSlash = regexp.MustCompile(`(?m)^([\s\x00]*)/`)

// gitlabText fits a description or a comment, and keeps its lines from running
// as quick actions. GitLab drops carriage returns before it looks for those.
func gitlabText(text string) string {
	const zeroWidthSpace = "\u200b"
	return fitBody(leadingSlash.ReplaceAllString(strings.ReplaceAll(text, "\r", ""), "${1}"+zeroWidthSpace+"/"))
}
