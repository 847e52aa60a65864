package gitsource

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"topicsync/gitsource/internal/gittest"
)

func TestPushIsCompareAndSwap(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		m := open(t, cfg)
		fetch(t, m)
		one := write(t, m, "", files{"record": "1"})
		three := write(t, m, write(t, m, one, files{"record": "2"}), files{"more": "3"})
		rewritten := write(t, m, "", manyFiles(300))
		for _, step := range []struct {
			from, to, tip string
			want          error
		}{
			{one, three, "", ErrMoved},
			{"", one, one, nil},
			{"", one, one, nil},
			{"", three, one, ErrMoved},
			{one, three, three, nil},
			{one, rewritten, three, ErrMoved},
			{one, "", three, ErrMoved},
			{three, rewritten, rewritten, nil},
			{rewritten, "", "", nil},
			{rewritten, "", "", nil},
		} {
			wantIs(t, m.Push(t.Context(), stateBranch, step.from, step.to), step.want)
			cached, err := m.Cached()
			must(t, err)
			equal(t, []string{step.tip, step.tip}, []string{repo.Tip(stateBranch), cached.Tips[stateBranch]})
		}
		repo.Git("fsck", "--strict")
		equal(t, files{"record": "2", "more": "3"}, contents(t, m, three))
	})
}

func TestRaceHasOneWinner(t *testing.T) {
	const racers = 4
	repo := seeded(t)
	s := serve(t, repo)
	for round := range 2 { // to create the branch, then to move it
		// Each sees the branch where it expects it, so only the server can tell them apart.
		var advertised, done sync.WaitGroup
		advertised.Add(racers)
		s.onTransfer(func(w http.ResponseWriter, r *http.Request) {
			advertised.Done()
			advertised.Wait()
			s.backend.ServeHTTP(w, r)
		})
		repo.Git("config", "core.filesRefLockTimeout", "20000")
		from, winners := repo.Tip(stateBranch), make(chan string, racers)
		for i := range racers {
			m := open(t, Config{URL: s.url})
			commit := write(t, m, "", files{"holder": strconv.Itoa(round*racers + i)})
			done.Go(func() {
				if err := m.Push(t.Context(), stateBranch, from, commit); err == nil {
					winners <- commit
				} else {
					wantIs(t, err, ErrMoved)
				}
			})
		}
		done.Wait()
		if len(winners) != 1 || <-winners != repo.Tip(stateBranch) {
			t.Errorf("round %d did not have one winner", round)
		}
	}
}

func TestLostMessages(t *testing.T) {
	repo := seeded(t)
	s := serve(t, repo)
	m := open(t, Config{URL: s.url})
	commit := write(t, m, "", files{"record": "1"})

	s.onTransfer(func(http.ResponseWriter, *http.Request) {})
	if err := m.Push(t.Context(), stateBranch, "", commit); err == nil || errors.Is(err, ErrMoved) {
		t.Errorf("a lost request: %v", err)
	}
	s.onTransfer(func(_ http.ResponseWriter, r *http.Request) {
		s.backend.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	})
	must(t, m.Push(t.Context(), stateBranch, "", commit))
	equal(t, commit, repo.Tip(stateBranch))
}

func TestRefusedPushSaysWhy(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		repo.Hook("pre-receive", "echo the branch is protected; exit 1")
		m := open(t, cfg)
		err := m.Push(t.Context(), stateBranch, "", write(t, m, "", files{"record": "1"}))
		wantError(t, err, "the branch is protected")
		wantError(t, err, "needs write access")
	})
}

func TestPushStaysUnderThePrefix(t *testing.T) {
	repo := seeded(t)
	m := open(t, Config{URL: repo.Dir})
	head := fetch(t, m).Head()
	commit := write(t, m, head, files{"b": "b"})
	for _, branch := range []string{"main", "topicsync", "topicsync-x/a", "topicsync/../main", "topicsync/a b", "topicsync/"} {
		if err := m.Push(t.Context(), branch, repo.Tip(branch), commit); err == nil || errors.Is(err, ErrMoved) {
			t.Errorf("%s: %v", branch, err)
		}
	}
	equal(t, head+" refs/heads/main", repo.Git("show-ref"))
	_, err := Open(Config{URL: repo.Dir, CacheDir: t.TempDir(), Branch: "topicsync/main"})
	wantError(t, err, "repo.branchPrefix")
}

func TestConcurrentUse(t *testing.T) {
	repo := seeded(t)
	m := open(t, Config{URL: repo.Dir})
	head := fetch(t, m).Head()
	var workers sync.WaitGroup
	for i := range 4 {
		workers.Go(func() {
			branch, tip := "topicsync/state/"+strconv.Itoa(i), ""
			for range 3 {
				next := write(t, m, head, files{"record": branch + tip})
				must(t, m.Push(t.Context(), branch, tip, next))
				equal(t, next, fetch(t, m).Tips[branch])
				equal(t, branch+tip, contents(t, m, next)["record"])
				tip = next
			}
		})
	}
	workers.Wait()
}
