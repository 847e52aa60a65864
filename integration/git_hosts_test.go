package integration

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"topicsync/integration/internal/scenario"
)

// frontGitea puts a proxy between topicsync and Gitea, and returns its count of the
// bytes that Git's services send. If strict, it acts as Azure DevOps does: it speaks only
// version 0 of the protocol, and refuses a fetch without multi_ack.
func frontGitea(t *testing.T, s *scenario.Scenario, strict bool) *atomic.Int64 {
	home, err := url.Parse(s.Repo.URL)
	s.Must(err)
	var fetched atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: home.Scheme, Host: home.Host})
	proxy.ModifyResponse = func(response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(bytes.NewReader(body))
		if strings.Contains(response.Request.URL.RequestURI(), ".git/") {
			fetched.Add(int64(len(body)))
		}
		return err
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if strict {
			r.Header.Del("Git-Protocol")
			if first, _, _ := strings.Cut(string(body), "\n"); strings.HasSuffix(r.URL.Path, "/git-upload-pack") && !strings.Contains(first, " multi_ack") {
				http.Error(w, "TF401041: The Git protocol sent is not as expected (Clients must support multi-ack.).", http.StatusBadRequest)
				return
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.Configure("repo.url", server.URL+home.Path)
	return &fetched
}

func TestServerThatInsistsOnMultiAck(t *testing.T) {
	s := scenario.New(t)
	frontGitea(t, s, true)
	s.Configure("forge.type", "none")
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly))

	s.Repo.Commit(orders.Definition(retaining("20d")))
	s.Repo.Commit(orders.Definition(retaining("30d")))
	s.Sync().Expect(orders, "in-sync", "update")
	orders.ExpectConfig("retention.ms", days30)
	proposeBranch(t, s, orders, days3)
	s.Sync().ExpectNoWrites()
}

func TestPassesIgnoreOtherRefs(t *testing.T) {
	s := scenario.New(t)
	fetched := frontGitea(t, s, false)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly))
	refspecs := []string{"push", "origin"}
	for i := range 1100 {
		refspecs = append(refspecs, fmt.Sprintf("HEAD:refs/builds/%d", i))
	}
	s.Repo.Git(refspecs...)

	fetched.Store(0)
	s.Sync().Expect(orders, "in-sync", "none").ExpectNoWrites()
	if got := fetched.Load(); got == 0 || got > 1000 {
		t.Errorf("an idle pass fetched %d bytes", got)
	}

	// Only the first push is told of them.
	for _, retention := range []string{"20d", "30d"} {
		s.Repo.Commit(orders.Definition(retaining(retention)))
		fetched.Store(0)
		s.Sync().Expect(orders, "in-sync", "update")
	}
	if got := fetched.Load(); got > 10_000 {
		t.Errorf("a pass that pushes was sent %d bytes", got)
	}
}
