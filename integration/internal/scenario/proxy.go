package scenario

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// A proxy stands between topicsync and Gitea, and notes what topicsync asks.
// The reviewer goes to Gitea directly.
type proxy struct {
	url string

	mu      sync.Mutex
	fetches int
	// greeted says that a fetch has asked for the capabilities, as only some do, and has yet to list the refs.
	greeted bool
	reads   int
	pushes  []string
	writes  []string
	// refused, if set, is part of the path of the writes that the forge seems to refuse.
	refused string
}

func (s *Scenario) startProxy(target string) *proxy {
	s.t.Helper()
	upstream, err := url.Parse(target)
	s.Must(err)
	p := &proxy{}
	forward := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			p.note(r.Out)
			r.SetURL(upstream)
		},
		Transport: &http.Transport{DisableKeepAlives: true},
		// A stopped Gitea looks like a dropped connection, as it would with no proxy.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.refuses(r) {
			http.Error(w, `{"message": "not allowed"}`, http.StatusForbidden)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// listsRefs says whether a request is a fetch's listing of branches, and leaves its body to be read.
func listsRefs(r *http.Request) bool {
	if r.Body == nil || !strings.HasSuffix(r.URL.Path, "/git-upload-pack") {
		return false
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte("ref-prefix HEAD"))
}

// RefuseWrites answers 403 to each write to the forge whose path holds the text. With "" it stops.
func (s *Scenario) RefuseWrites(path string) {
	s.proxy.mu.Lock()
	defer s.proxy.mu.Unlock()
	s.proxy.refused = path
}

func (p *proxy) refuses(r *http.Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refused != "" && r.Method != http.MethodGet && strings.Contains(r.URL.Path, p.refused)
}

func (p *proxy) note(r *http.Request) {
	lists := listsRefs(r)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case r.URL.Query().Get("service") == "git-upload-pack":
		p.fetches, p.greeted = p.fetches+1, true
	case lists && p.greeted:
		p.greeted = false
	case lists:
		p.fetches++
	case r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, "/api/"):
		p.reads++
	case r.Method == http.MethodGet || r.Method == http.MethodHead || strings.HasSuffix(r.URL.Path, "/git-upload-pack"):
	case strings.HasSuffix(r.URL.Path, "/git-receive-pack"):
		p.pushes = append(p.pushes, "push")
	default:
		p.writes = append(p.writes, r.Method+" "+r.URL.Path)
	}
}

func (p *proxy) seen() (fetches int, pushes, writes []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fetches, slices.Clone(p.pushes), slices.Clone(p.writes)
}

// AwaitFetches waits until topicsync has tried n more times to fetch from Gitea.
func (s *Scenario) AwaitFetches(n int) {
	s.t.Helper()
	before, _, _ := s.proxy.seen()
	s.Await("topicsync to fetch", func() bool {
		now, _, _ := s.proxy.seen()
		return now >= before+n
	})
}
