package gitsource

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"topicsync/gitsource/internal/gittest"
)

// A server is git http-backend, behind a handler that a test can swap.
type server struct {
	url       string
	backend   http.Handler
	intercept atomic.Pointer[http.HandlerFunc]
	// moved counts the bytes of the bodies, both ways.
	requests, moved atomic.Int64
}

func serve(t testing.TB, repo *gittest.Repository) *server {
	s := &server{backend: repo.Handler("/topics.git")}
	s.handle(s.backend.ServeHTTP)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		s.moved.Add(r.ContentLength)
		(*s.intercept.Load())(countedWriter{w, &s.moved}, r)
	}))
	t.Cleanup(listener.Close)
	s.url = listener.URL + "/topics.git"
	return s
}

type countedWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (w countedWriter) Write(p []byte) (int, error) {
	w.count.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

// cost returns the requests and the bytes that some work takes.
func (s *server) cost(work func()) (requests, moved int) {
	s.requests.Store(0)
	s.moved.Store(0)
	work()
	return int(s.requests.Load()), int(s.moved.Load())
}

func (s *server) handle(handler http.HandlerFunc) { s.intercept.Store(&handler) }

func peekBody(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

// onTransfer handles the requests that download or push.
func (s *server) onTransfer(handler http.HandlerFunc) {
	s.handle(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && !strings.Contains(peekBody(r), "command=ls-refs") {
			handler(w, r)
			return
		}
		s.backend.ServeHTTP(w, r)
	})
}

// azureOffers is what Azure DevOps advertises. It lacks ofs-delta, so deltas name their bases by ID.
const azureOffers = "multi_ack thin-pack side-band side-band-64k no-progress multi_ack_detailed no-done shallow allow-tip-sha1-in-want"

var firstWant = regexp.MustCompile(`^....want \w{40}(.*)`)

// speakV0 makes it a server with only those capabilities for fetches. If multi_ack is among them, it insists on it.
func (s *server) speakV0(offers string) *server {
	s.handle(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Git-Protocol")
		if r.URL.Query().Get("service") == "git-upload-pack" {
			s.advertise(w, r, offers)
			return
		}
		if body := peekBody(r); strings.HasSuffix(r.URL.Path, "git-upload-pack") {
			first := firstWant.FindStringSubmatch(body)
			switch {
			case first == nil,
				slices.ContainsFunc(strings.Fields(first[1]), func(asked string) bool { return !strings.Contains(offers, asked) }),
				strings.Contains(body, "deepen") && !strings.Contains(offers, "shallow"):
				http.Error(w, "That was not offered.", http.StatusBadRequest)
				return
			case strings.Contains(offers, "multi_ack") && !strings.Contains(first[1], "multi_ack"):
				http.Error(w, "TF401041: The Git protocol sent is not as expected (Clients must support multi-ack.).", http.StatusBadRequest)
				return
			}
		}
		s.backend.ServeHTTP(w, r)
	})
	return s
}

var firstRef = regexp.MustCompile(`[0-9a-f]{4}([0-9a-f]{40} \S+)\x00.*?( symref=\S+)?( object-format.*)\n`)

func (s *server) advertise(w http.ResponseWriter, r *http.Request, offers string) {
	reply := httptest.NewRecorder()
	s.backend.ServeHTTP(reply, r)
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	_, _ = io.WriteString(w, firstRef.ReplaceAllStringFunc(reply.Body.String(), func(old string) string {
		line := firstRef.ReplaceAllString(old, "${1}\x00 "+offers+"${2}\n")
		return fmt.Sprintf("%04x%s", 4+len(line), line)
	}))
}

// eachTransport runs a test over each way to reach a seeded repository, in each version of the protocol.
func eachTransport(t *testing.T, test func(*testing.T, *gittest.Repository, Config)) {
	for name, reach := range map[string]func(*testing.T, *gittest.Repository) Config{
		"local": func(_ *testing.T, repo *gittest.Repository) Config { return Config{URL: repo.Dir} },
		"http":  func(t *testing.T, repo *gittest.Repository) Config { return Config{URL: serve(t, repo).url} },
		"azure": func(t *testing.T, repo *gittest.Repository) Config {
			return Config{URL: serve(t, repo).speakV0(azureOffers).url}
		},
		"ssh": func(t *testing.T, repo *gittest.Repository) Config { return serveSSH(t, repo, "GIT_PROTOCOL").config },
		// This one gives only the tips of refs.
		"ssh v0": func(t *testing.T, repo *gittest.Repository) Config { return serveSSH(t, repo).config },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := seeded(t)
			test(t, repo, reach(t, repo))
		})
	}
}
