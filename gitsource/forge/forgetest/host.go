package forgetest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-github/v60/github"

	"topicsync/gitsource/internal/gittest"
)

// The tokens that the fakes know.
const (
	// BotToken is of the ordinary account "bot", for topicsync.
	BotToken = "fake-token-of-bot"
	// ReviewerToken is of the person "reviewer".
	ReviewerToken = "fake-token-of-reviewer"
	// AppToken is of "tidy[bot]": an App installation on GitHub, and a project's token on GitLab.
	AppToken = "fake-token-of-app"
	// WorkflowToken is a GITHUB_TOKEN, in a repository that does not let Actions open pull requests.
	WorkflowToken = "fake-token-of-workflow"
	// ReadOnlyToken may not write.
	ReadOnlyToken = "fake-token-of-reader"
)

var accounts = map[string]*github.User{
	BotToken:      newAccount(1, "bot", "User"),
	ReviewerToken: newAccount(2, "reviewer", "User"),
	AppToken:      newAccount(3, "tidy[bot]", "Bot"),
	ReadOnlyToken: newAccount(4, "reader", "User"),
	WorkflowToken: newAccount(5, "github-actions[bot]", "Bot"),
}

func newAccount(id int64, login, kind string) *github.User {
	return &github.User{ID: &id, Login: &login, Type: &kind}
}

func accountNamed(login string) *github.User {
	for _, account := range accounts {
		if strings.EqualFold(account.GetLogin(), login) {
			return account
		}
	}
	return nil
}

// A host is what the fakes share: one private repository, with a README on its branch main.
type host struct {
	// URL is the web address, and Dir the bare repository behind it.
	URL, Dir string

	t    testing.TB
	repo *gittest.Repository

	mu       sync.Mutex
	lastID   int64
	requests []Request
}

func (h *host) create(t testing.TB) {
	t.Helper()
	h.t, h.repo = t, gittest.New(t)
	h.Dir = h.repo.Dir
	h.repo.Commit("main", map[string]string{"README.md": "# Topics\n"})
}

// Request is one request to the API.
type Request struct {
	Method, Path string
	Status       int
	At           time.Time
}

// Requests returns the API requests since it was last called.
func (h *host) Requests() []Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	requests := h.requests
	h.requests = nil
	return requests
}

// serveGit calls identify and afterPush with the lock held.
func (h *host) serveGit(path string, identify func(token string) *github.User, afterPush func(pusher *github.User)) http.Handler {
	backend := h.repo.Handler("/" + path + ".git")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, token, _ := r.BasicAuth()
		h.mu.Lock()
		user := identify(token)
		h.mu.Unlock()
		switch pushing := strings.HasSuffix(r.URL.RequestURI(), "git-receive-pack"); {
		case user == nil:
			w.Header().Set("WWW-Authenticate", `Basic realm="Git"`)
			http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		case pushing && token == ReadOnlyToken:
			http.Error(w, "Write access to repository not granted.", http.StatusForbidden)
		case pushing && r.Method == http.MethodPost:
			h.mu.Lock()
			defer h.mu.Unlock()
			backend.ServeHTTP(w, r)
			afterPush(user)
		default:
			backend.ServeHTTP(w, r)
		}
	})
}

func (h *host) git(args ...string) string {
	out, err := gittest.Run(h.Dir, "", args...)
	if err != nil {
		h.t.Error(err)
	}
	return out
}

func (h *host) tips() map[string]string {
	tips := map[string]string{}
	for line := range strings.Lines(h.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")) {
		branch, tip, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[branch] = tip
	}
	return tips
}

func (h *host) getBranch(c call) answer {
	if name := c.PathValue("name"); h.repo.Tip(name) != "" {
		return answer{http.StatusOK, map[string]string{"name": name}}
	}
	return refuse(http.StatusNotFound, "404 Branch Not Found")
}

func (h *host) hasCommit(id string) bool {
	_, err := gittest.Run(h.Dir, "", "cat-file", "-e", id+"^{commit}")
	return err == nil
}

// merge puts the result of merging head into base on the branch target.
func (h *host) merge(head, base, target, method, title string) error {
	steps := [][]string{{"clone", "--branch", base, h.Dir, "."}}
	switch method {
	case "squash":
		steps = append(steps, []string{"merge", "--squash", head}, []string{"commit", "--allow-empty", "-m", title})
	case "rebase":
		steps = append(steps, []string{"rebase", "--force-rebase", base, head})
	default:
		steps = append(steps, []string{"merge", "--no-ff", "-m", "Merge: " + title, head})
	}
	clone := h.t.TempDir()
	for _, step := range append(steps, []string{"push", "origin", "HEAD:refs/heads/" + target}) {
		if _, err := gittest.Run(clone, "", step...); err != nil {
			return err
		}
	}
	return nil
}

// A call is an authenticated request.
type call struct {
	*http.Request
	user   *github.User
	header http.Header // of the response
}

func (c call) decode(into any) bool { return json.NewDecoder(c.Body).Decode(into) == nil }

func tokenOf(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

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

// serveJSON answers under the lock, with an ETag, and lets charge set the rate limit's headers.
func (h *host) serveJSON(handle func(http.Header, *http.Request) answer, charge func(http.Header, int)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		result := handle(w.Header(), r)
		body, err := json.Marshal(result.body)
		if err != nil {
			h.t.Error(err)
		}
		if r.Method == http.MethodGet && result.status == http.StatusOK {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
			if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
				result.status, body = http.StatusNotModified, nil
			}
		}
		charge(w.Header(), result.status)
		h.requests = append(h.requests, Request{r.Method, r.URL.Path, result.status, time.Now()})
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(result.status)
		_, _ = w.Write(body)
	})
}

// pageOf returns the page of a list that was asked for, and the number of the next if there is one.
func pageOf[T any](c call, items []T, defaultSize int) (part []T, next string) {
	query := c.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if size = min(size, 100); err != nil || size < 1 {
		size = defaultSize
	}
	page, _ := strconv.Atoi(query.Get("page"))
	if page = max(page, 1); page*size < len(items) {
		next = strconv.Itoa(page + 1)
	}
	return append([]T{}, items[min((page-1)*size, len(items)):min(page*size, len(items))]...), next
}
