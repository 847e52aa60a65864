package gitsource

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func atMost(t testing.TB, what string, limit, got int) {
	t.Helper()
	if got > limit {
		t.Errorf("%s: %d, want at most %d", what, got, limit)
	}
}

func TestOtherRefsCostNothing(t *testing.T) {
	for _, c := range []struct{ head, asked string }{{"main", ""}, {"master", ""}, {"trunk", ""}, {"main", "main"}} {
		repo := seeded(t)
		repo.Git("branch", "-M", "main", c.head)
		for _, format := range []string{"refs/pull/%d/head", "refs/heads/feature-%d", "refs/tags/v%d"} {
			repo.Crowd(format, 1000, repo.Tip(c.head))
		}
		s := serve(t, repo)
		m := open(t, Config{URL: s.url, Branch: c.asked})
		for _, which := range []string{"first", "idle"} {
			_, moved := s.cost(func() { equal(t, c.head, fetch(t, m).Tracked) })
			atMost(t, "bytes of the "+which+" fetch of "+c.head, 2000, moved)
		}
	}
}

func TestCrowdedServerIsListedForOnePushOnly(t *testing.T) {
	repo := seeded(t)
	repo.Crowd("refs/pull/%d/head", 3000, repo.Tip("main"))
	s := serve(t, repo)
	cfg := Config{URL: s.url, CacheDir: t.TempDir()}
	m := open(t, cfg)
	fetch(t, m)
	one := write(t, m, "", files{"record": "1"})
	must(t, m.Push(t.Context(), stateBranch, "", one))
	must(t, m.Close())

	m = open(t, cfg)
	two := write(t, m, one, files{"record": "2"})
	requests, moved := s.cost(func() { must(t, m.Push(t.Context(), stateBranch, one, two)) })
	equal(t, []any{2, two}, []any{requests, repo.Tip(stateBranch)})
	atMost(t, "bytes", 2000, moved)
	// Git would delete a branch that is expected at a commit unknown to it.
	wantIs(t, m.Push(t.Context(), stateBranch, strings.Repeat("1", 40), ""), ErrMoved)
	s.onTransfer(func(w http.ResponseWriter, r *http.Request) {
		repo.Commit(stateBranch, files{"record": "theirs"})
		s.backend.ServeHTTP(w, r)
	})
	wantIs(t, m.Push(t.Context(), stateBranch, two, write(t, m, two, files{"record": "3"})), ErrMoved)
}

func TestCrowdedServerThatInsistsOnListing(t *testing.T) {
	repo := seeded(t)
	repo.Crowd("refs/pull/%d/head", 3000, repo.Tip("main"))
	s := serve(t, repo)
	var listed atomic.Bool
	s.handle(func(w http.ResponseWriter, r *http.Request) {
		if !listed.Swap(r.URL.Query().Get("service") == "git-receive-pack") && strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			http.Error(w, "List the refs first.", http.StatusBadRequest)
			return
		}
		s.backend.ServeHTTP(w, r)
	})
	m := openShallow(t, Config{URL: s.url})
	for range 3 {
		tip := repo.Tip(stateBranch)
		must(t, m.Push(t.Context(), stateBranch, tip, write(t, m, tip, files{"record": tip})))
	}
}

func TestServerChangesItsProtocol(t *testing.T) {
	repo := seeded(t)
	s := serve(t, repo)
	m := open(t, Config{URL: s.url})
	for _, change := range []func(){
		func() {}, func() { s.speakV0(azureOffers) }, func() { s.speakV0("multi_ack") }, func() { s.speakV0("") },
		func() { s.handle(s.backend.ServeHTTP) },
	} {
		change()
		head := repo.Grow("main", 2)[0]
		equal(t, head, fetch(t, m).Head())
		equal(t, 2, len(contents(t, m, head)))
	}
}

func TestChangeIsDownloadedAsADelta(t *testing.T) {
	repo := seeded(t)
	want := manyFiles(500)
	repo.Commit("main", want)
	want["topics/a.yaml"] = "a\n"
	for _, s := range []*server{serve(t, repo), serve(t, repo).speakV0(azureOffers)} {
		cfg := Config{URL: s.url, CacheDir: t.TempDir()}
		m := open(t, cfg)
		fetch(t, m)
		want["topics/b.yaml"] = s.url
		head := repo.Commit("main", files{"topics/b.yaml": s.url})
		_, moved := s.cost(func() { fetch(t, m) })
		atMost(t, "bytes", 2000, moved)
		must(t, m.Close())
		equal(t, want, contents(t, open(t, cfg), head))
	}
}

func TestCutListIsNotFewerBranches(t *testing.T) {
	repo := seeded(t)
	repo.Commit(stateBranch, files{"record": "1"})
	for _, s := range []*server{serve(t, repo), serve(t, repo).speakV0(azureOffers)} {
		// Each kind of request gets one answer, which is played back shorter and shorter.
		answer, replies := *s.intercept.Load(), map[string]*httptest.ResponseRecorder{}
		cut := 0
		s.handle(func(w http.ResponseWriter, r *http.Request) {
			key := peekBody(r)
			if replies[key] == nil {
				replies[key] = httptest.NewRecorder()
				answer(replies[key], r)
			}
			body := replies[key].Body.String()
			if strings.Contains(body, stateBranch) {
				body = body[:max(len(body)-cut, 0)]
			}
			w.Header().Set("Content-Type", replies[key].Header().Get("Content-Type"))
			_, _ = w.Write([]byte(body))
		})
		m := open(t, Config{URL: s.url})
		equal(t, 2, len(fetch(t, m).Tips))
		for cut = 1; cut < 500; cut++ {
			if refs, err := m.Fetch(t.Context()); err == nil {
				t.Errorf("%d bytes short, it gave %v", cut, refs)
			}
		}
	}
}
