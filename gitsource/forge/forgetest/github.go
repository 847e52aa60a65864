// Package forgetest holds the suite that every forge must pass, and a fake of
// GitHub Enterprise Server. The fake follows GitHub's documentation; it has not
// been compared with the real service.
package forgetest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-github/v60/github"

	"topicsync/gitsource/forge"
	"topicsync/gitsource/internal/gittest"
)

// The tokens that the fake knows.
const (
	// BotToken is of the ordinary account "bot", for topicsync.
	BotToken = "fake-token-of-bot"
	// ReviewerToken is of the person "reviewer".
	ReviewerToken = "fake-token-of-reviewer"
	// AppToken is of "tidy[bot]", an App installation.
	AppToken = "fake-token-of-app"
	// ReadOnlyToken may not write.
	ReadOnlyToken = "fake-token-of-reader"
)

const (
	repository = "acme/topics"
	apiRoot    = "/api/v3"
)

var accounts = map[string]*github.User{
	BotToken:      newAccount(1, "bot", "User"),
	ReviewerToken: newAccount(2, "reviewer", "User"),
	AppToken:      newAccount(3, "tidy[bot]", "Bot"),
	ReadOnlyToken: newAccount(4, "reader", "User"),
}

func newAccount(id int64, login, kind string) *github.User {
	return &github.User{ID: &id, Login: &login, Type: &kind}
}

// GitHub serves one private repository, with a README on its branch main: its
// REST API, and Git over HTTP.
type GitHub struct {
	// URL is the web address, and Dir the bare repository behind it.
	URL, Dir string

	t    testing.TB
	repo *gittest.Repository

	mu       sync.Mutex
	pulls    []*pull
	labels   []*github.Label
	statuses map[string][]github.RepoStatus // the latest of each name, by commit
	lastID   int64
	requests []Request
	limits   limits
}

// Request is one request to the API.
type Request struct {
	Method, Path string
	Status       int
	At           time.Time
}

// NewGitHub starts a fake that stops with the test.
func NewGitHub(t testing.TB) *GitHub {
	t.Helper()
	g := &GitHub{t: t, repo: gittest.New(t), statuses: map[string][]github.RepoStatus{}, limits: limits{remaining: hourlyQuota, reset: time.Now().Add(time.Hour)}}
	g.repo.Commit("main", map[string]string{"README.md": "# Topics\n"})
	mux := http.NewServeMux()
	mux.Handle("/"+repository+".git/", g.serveGit())
	mux.Handle(apiRoot+"/", g.serveAPI(func(call) answer { return notFound }))
	mux.Handle("GET "+apiRoot+"/user", g.serveAPI(getUser))
	for route, handle := range g.routes() {
		method, path, _ := strings.Cut(route, " ")
		mux.Handle(method+" "+apiRoot+"/repos/"+repository+path, g.serveAPI(handle))
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	g.URL, g.Dir = server.URL, g.repo.Dir
	return g
}

func (g *GitHub) routes() map[string]func(call) answer {
	return map[string]func(call) answer{
		"GET /pulls":                     g.listPulls,
		"POST /pulls":                    g.createPull,
		"GET /pulls/{number}":            g.onPull(g.getPull),
		"PATCH /pulls/{number}":          g.onPull(g.editPull),
		"PUT /pulls/{number}/merge":      g.onPull(g.mergePull),
		"GET /issues":                    g.listIssues,
		"GET /issues/{number}/timeline":  g.onPull(listTimeline),
		"GET /issues/{number}/comments":  g.onPull(listComments),
		"POST /issues/{number}/comments": g.onPull(g.addComment),
		"PATCH /issues/comments/{id}":    g.editComment,
		"POST /issues/{number}/labels":   g.onPull(g.addLabels),
		"POST /statuses/{sha}":           g.createStatus,
		"GET /commits/{sha}/status":      g.combinedStatus,
		"GET /labels":                    g.listLabels,
		"POST /labels":                   g.createLabel,
	}
}

// Site describes the fake to the suite, and to a test that acts as the reviewer.
func (g *GitHub) Site() Site {
	return Site{
		Type: forge.GitHub, URL: g.URL, Repository: repository,
		BotToken: BotToken, Reviewer: "reviewer", ReviewerToken: ReviewerToken,
	}
}

// Requests returns the API requests since it was last called.
func (g *GitHub) Requests() []Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	requests := g.requests
	g.requests = nil
	return requests
}

func (g *GitHub) serveGit() http.Handler {
	backend := g.repo.Handler("/" + repository + ".git")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, token, _ := r.BasicAuth()
		switch pushing := strings.HasSuffix(r.URL.RequestURI(), "git-receive-pack"); {
		case accounts[token] == nil:
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		case pushing && token == ReadOnlyToken:
			http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
		case pushing && r.Method == http.MethodPost:
			g.mu.Lock()
			defer g.mu.Unlock()
			backend.ServeHTTP(w, r)
			g.followBranches(accounts[token])
		default:
			backend.ServeHTTP(w, r)
		}
	})
}

// A call is an authenticated request.
type call struct {
	*http.Request
	user   *github.User
	header http.Header // of the response
}

func (c call) decode(into any) bool { return json.NewDecoder(c.Body).Decode(into) == nil }

type answer struct {
	status int
	body   any
}

var (
	notFound  = refuse(http.StatusNotFound, "Not Found")
	malformed = refuse(http.StatusBadRequest, "Problems parsing JSON")
)

func refuse(status int, message string) answer {
	return answer{status, map[string]string{"message": message}}
}

func invalid(message string) answer {
	return answer{http.StatusUnprocessableEntity, map[string]any{
		"message": "Validation Failed", "errors": []github.Error{{Code: "custom", Message: message}},
	}}
}

func (g *GitHub) serveAPI(handle func(call) answer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		result := g.admit(w.Header(), r, handle)
		body, err := json.Marshal(result.body)
		if err != nil {
			g.t.Error(err)
		}
		if r.Method == http.MethodGet && result.status == http.StatusOK {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
			if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
				result.status, body = http.StatusNotModified, nil
			}
		}
		g.limits.charge(w.Header(), result.status)
		g.requests = append(g.requests, Request{r.Method, r.URL.Path, result.status, time.Now()})
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(result.status)
		_, _ = w.Write(body)
	})
}

func (g *GitHub) admit(header http.Header, r *http.Request, handle func(call) answer) answer {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case token == "":
		return notFound
	case accounts[token] == nil:
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case token == ReadOnlyToken && r.Method != http.MethodGet:
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	if refusal, limited := g.limits.check(header); limited {
		return refusal
	}
	return handle(call{r, accounts[token], header})
}

func getUser(c call) answer {
	if c.user.GetType() == "Bot" {
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	}
	return answer{http.StatusOK, c.user}
}

// paged answers with one page of a list.
func paged[T any](c call, items []T) answer {
	query := c.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if size = min(size, 100); err != nil || size < 1 {
		size = 30
	}
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)
	if page*size < len(items) {
		query.Set("page", strconv.Itoa(page+1))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	return answer{http.StatusOK, append([]T{}, items[min((page-1)*size, len(items)):min(page*size, len(items))]...)}
}
