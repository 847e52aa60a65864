package forgetest

import (
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v60/github"
	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"topicsync/gitsource/forge"
)

const (
	project   = "acme/data/topics"
	projectID = 7
)

// GitLab serves one private project in a subgroup: its REST API, and Git over HTTP.
type GitLab struct {
	host
	mergeRequests []*mergeRequest
	labels        []gitlab.Label
	statuses      []*gitlab.CommitStatus
	pipelines     []*gitlab.Pipeline // the newest first
	branches      map[string]string
	pushes        []push // the newest first
	quickActions  []string
	blockedUntil  time.Time
}

// NewGitLab starts a fake that stops with the test.
func NewGitLab(t testing.TB) *GitLab {
	t.Helper()
	g := &GitLab{}
	g.create(t)
	g.branches = g.tips()
	mux := http.NewServeMux()
	mux.Handle("/"+project+".git/", g.serveGit(project, func(token string) *github.User { return accounts[token] }, g.followBranches))
	mux.Handle("/api/v4/", g.serveAPI(func(call) answer { return notFound }))
	for route, handle := range g.routes() {
		method, path, _ := strings.Cut(route, " ")
		if !strings.HasPrefix(path, "/user") {
			path = "/projects/{project}" + path
		}
		mux.Handle(method+" /api/v4"+path, g.serveAPI(handle))
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

func (g *GitLab) routes() map[string]func(call) answer {
	return map[string]func(call) answer{
		"GET /user":                                    func(c call) answer { return describeUser(c.user) },
		"GET /users":                                   findUsers,
		"GET /users/{id}":                              getUserByID,
		"GET /merge_requests":                          g.listRequests,
		"POST /merge_requests":                         g.createRequest,
		"GET /merge_requests/{iid}":                    g.onRequest(g.getRequest),
		"PUT /merge_requests/{iid}":                    g.onRequest(g.updateRequest),
		"PUT /merge_requests/{iid}/merge":              g.onRequest(g.mergeRequest),
		"GET /merge_requests/{iid}/notes":              g.onRequest(listNotes),
		"POST /merge_requests/{iid}/notes":             g.onRequest(g.addNote),
		"PUT /merge_requests/{iid}/notes/{id}":         g.onRequest(g.editNote),
		"GET /labels":                                  func(c call) answer { return offsetPaged(c, g.labels) },
		"GET /labels/{name}":                           g.getLabel,
		"POST /labels":                                 g.createLabel,
		"GET /events":                                  func(c call) answer { return offsetPaged(c, g.pushes) },
		"GET /repository/branches/{name}":              g.getBranch,
		"GET /repository/commits/{sha}":                g.getCommit,
		"GET /repository/commits/{sha}/statuses":       g.listStatuses,
		"GET /repository/commits/{sha}/merge_requests": g.listRequestsOfCommit,
		"POST /statuses/{sha}":                         g.setStatus,
	}
}

// Site describes the fake to the suite, and to a test that acts as the reviewer.
func (g *GitLab) Site() Site {
	return Site{
		Type: forge.GitLab, URL: g.URL, Repository: project,
		BotToken: BotToken, Reviewer: "reviewer", ReviewerToken: ReviewerToken, skipTime: g.skipTime,
	}
}

// Throttle refuses requests to the API for so long.
func (g *GitLab) Throttle(d time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.blockedUntil = time.Now().Add(d)
}

// QuickActions returns the lines that ran as commands.
func (g *GitLab) QuickActions() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.quickActions
}

// skipTime makes all that has happened a minute older.
func (g *GitLab) skipTime() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for i := range g.pushes {
		g.pushes[i].CreatedAt = g.pushes[i].CreatedAt.Add(-time.Minute)
	}
	for _, r := range g.mergeRequests {
		if r.ClosedAt != nil {
			r.ClosedAt = new(r.ClosedAt.Add(-time.Minute))
		}
	}
}

func (g *GitLab) serveAPI(handle func(call) answer) http.Handler {
	return g.serveJSON(func(header http.Header, r *http.Request) answer {
		token := tokenOf(r)
		switch wait := time.Until(g.blockedUntil); {
		case wait > 0:
			header.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
			header.Set("RateLimit-Remaining", "0")
			header.Set("RateLimit-Reset", strconv.FormatInt(g.blockedUntil.Unix(), 10))
			return answer{http.StatusTooManyRequests, "Retry later"}
		case token != "" && accounts[token] == nil:
			return refuse(http.StatusUnauthorized, "401 Unauthorized")
		case token == "" || r.PathValue("project") != "" && r.PathValue("project") != project:
			return refuse(http.StatusNotFound, "404 Project Not Found")
		case token == ReadOnlyToken && r.Method != http.MethodGet:
			return answer{http.StatusForbidden, map[string]string{"error": "insufficient_scope", "scope": "api"}}
		}
		return handle(call{r, accounts[token], header})
	}, func(http.Header, int) {})
}

func offsetPaged[T any](c call, items []T) answer {
	part, next := pageOf(c, items, 20)
	c.header.Set("X-Next-Page", next)
	return answer{http.StatusOK, part}
}

// basicUser is how a merge request shows an account. It does not say whether that is a bot.
func basicUser(account *github.User) *gitlab.BasicUser {
	return &gitlab.BasicUser{ID: account.GetID(), Username: strings.TrimSuffix(account.GetLogin(), "[bot]")}
}

func describeUser(account *github.User) answer {
	return answer{http.StatusOK, map[string]any{"id": account.GetID(), "username": basicUser(account).Username, "bot": account.GetType() == "Bot"}}
}

func accountByID(id int64) *github.User {
	for _, account := range accounts {
		if account.GetID() == id {
			return account
		}
	}
	return nil
}

func getUserByID(c call) answer {
	if id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64); accountByID(id) != nil {
		return describeUser(accountByID(id))
	}
	return notFound
}

func findUsers(c call) answer {
	var found []*gitlab.BasicUser
	if account := accountNamed(c.URL.Query().Get("username")); account != nil {
		found = append(found, basicUser(account))
	}
	return offsetPaged(c, found)
}
