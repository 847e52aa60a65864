// Package forgetest holds the suite that every forge must pass, and fakes of
// GitHub Enterprise Server and of GitLab. The fakes follow the documentation, and
// GitLab's source; they have not been compared with the real services.
package forgetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v60/github"

	"topicsync/gitsource/forge"
)

const (
	repository  = "acme/topics"
	apiRoot     = "/api/v3"
	graphQLPath = "/api/graphql"
)

// GitHub serves one private repository: its REST API, and Git over HTTP.
type GitHub struct {
	host
	pulls     []*pull
	labels    []*github.Label
	statuses  map[string][]github.RepoStatus // by commit, the oldest first
	branches  map[string]string
	deletions []activity // the newest first
	queue     []string   // the merge queue's branches, in order
	limits    limits
	minted    map[string]time.Time // when each of the App's tokens expires
	tokenLife time.Duration

	statusesDenied bool
	deletionLag    time.Duration
}

// NewGitHub starts a fake that stops with the test.
func NewGitHub(t testing.TB) *GitHub {
	t.Helper()
	g := &GitHub{
		statuses: map[string][]github.RepoStatus{}, minted: map[string]time.Time{}, tokenLife: time.Hour,
		limits: limits{remaining: hourlyQuota, reset: time.Now().Add(time.Hour)},
	}
	g.create(t)
	g.branches = g.tips()
	mux := http.NewServeMux()
	mux.Handle("/"+repository+".git/", g.serveGit(repository, g.identify, g.followBranches))
	mux.Handle(apiRoot+"/", g.serveAPI(func(call) answer { return notFound }))
	mux.Handle("GET "+apiRoot+"/user", g.serveAPI(getUser))
	mux.Handle("POST "+graphQLPath, g.serveAPI(g.query))
	mux.Handle("GET "+apiRoot+"/repos/"+repository+"/installation", g.serveApp(getInstallation))
	mux.Handle(fmt.Sprintf("POST %s/app/installations/%d/access_tokens", apiRoot, InstallationID), g.serveApp(g.mintToken))
	mux.Handle(apiRoot+"/app/", g.serveApp(func(call) answer { return notFound }))
	for route, handle := range g.routes() {
		method, path, _ := strings.Cut(route, " ")
		mux.Handle(method+" "+apiRoot+"/repos/"+repository+path, g.serveAPI(handle))
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

func (g *GitHub) routes() map[string]func(call) answer {
	return map[string]func(call) answer{
		"GET /pulls":                               g.listPulls,
		"POST /pulls":                              g.createPull,
		"GET /pulls/{number}":                      g.onPull(g.getPull),
		"PATCH /pulls/{number}":                    g.onPull(g.editPull),
		"PUT /pulls/{number}/merge":                g.onPull(g.mergePull),
		"POST /pulls/{number}/requested_reviewers": g.onPull(askReviewers),
		"GET /issues":                              g.listIssues,
		"GET /issues/{number}/timeline":            g.onPull(listTimeline),
		"GET /issues/{number}/comments":            g.onPull(listComments),
		"POST /issues/{number}/comments":           g.onPull(g.addComment),
		"PATCH /issues/comments/{id}":              g.editComment,
		"POST /issues/{number}/labels":             g.onPull(g.addLabels),
		"POST /statuses/{sha}":                     g.createStatus,
		"GET /commits/{sha}/status":                g.combinedStatus,
		"GET /commits/{sha}/pulls":                 g.listPullsOfCommit,
		"GET /activity":                            g.listActivity,
		"GET /branches/{name...}":                  g.getBranch,
		"GET /labels":                              g.listLabels,
		"POST /labels":                             g.createLabel,
	}
}

// Site describes the fake to the suite, and to a test that acts as the reviewer.
func (g *GitHub) Site() Site {
	return Site{
		Type: forge.GitHub, URL: g.URL, Repository: repository,
		BotToken: BotToken, Reviewer: "reviewer", ReviewerToken: ReviewerToken,
	}
}

func invalid(message string) answer {
	return answer{http.StatusUnprocessableEntity, map[string]any{
		"message": "Validation Failed", "errors": []github.Error{{Code: "custom", Message: message}},
	}}
}

func (g *GitHub) serveAPI(handle func(call) answer) http.Handler {
	return g.serveJSON(func(header http.Header, r *http.Request) answer { return g.admit(header, r, handle) }, g.limits.charge)
}

func (g *GitHub) admit(header http.Header, r *http.Request, handle func(call) answer) answer {
	token := tokenOf(r)
	switch {
	case token == "":
		return notFound
	case g.identify(token) == nil:
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case token == ReadOnlyToken && r.Method != http.MethodGet && r.URL.Path != graphQLPath:
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	if refusal, limited := g.limits.check(header); limited {
		return refusal
	}
	return handle(call{r, g.identify(token), header})
}

func getUser(c call) answer {
	if c.user.GetType() == "Bot" {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return answer{http.StatusOK, c.user}
}

// paged answers with one page of a list.
func paged[T any](c call, items []T) answer {
	part, next := pageOf(c, items, 30)
	if query := c.URL.Query(); next != "" {
		query.Set("page", next)
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	return answer{http.StatusOK, part}
}
