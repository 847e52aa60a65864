package gitsource

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"topicsync/gitsource/internal/gittest"
)

var unknownID = strings.Repeat("1", 40)

func openShallow(t testing.TB, cfg Config) *Mirror {
	t.Helper()
	cfg.Shallow = true
	m := open(t, cfg)
	fetch(t, m)
	return m
}

// held counts the commits that the mirror has, and checks that each has all its files.
func held(t testing.TB, m *Mirror, commits ...string) (count int) {
	t.Helper()
	generation := m.generation.Load()
	for _, id := range commits {
		if _, err := m.Commit(id); !errors.Is(err, ErrNotFound) {
			contents(t, m, id)
			count++
		}
	}
	if m.generation.Load() != generation {
		t.Error("the cache turned out to be damaged")
	}
	return count
}

// walkBack visits at most so many commits, the nearest first, and returns how many there were.
func walkBack(t testing.TB, m *Mirror, from string, most int) int {
	t.Helper()
	seen := map[string]bool{}
	for queue := []string{from}; len(queue) > 0 && len(seen) < most; queue = queue[1:] {
		if id := queue[0]; !seen[id] {
			seen[id] = true
			must(t, m.Deepen(t.Context(), id))
			commit, err := m.Commit(id)
			must(t, err)
			queue = append(queue, commit.Parents...)
		}
	}
	return len(seen)
}

func TestShallowFetchBringsWhatIsNew(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		old, record := repo.Grow("main", 100), repo.Grow(stateBranch, 30)
		m := openShallow(t, cfg)
		equal(t, []int{1, 1}, []int{held(t, m, old...), held(t, m, record...)})
		commit, err := m.Commit(old[0])
		must(t, err)
		equal(t, old[1:2], commit.Parents)
		_, err = m.Files(old[1])
		wantIs(t, err, ErrNotFound)

		repo.Git("branch", "stale", old[40])
		repo.Git("branch", "topicsync/drift/a", old[50])
		merged, review := repo.Merge(repo.Grow("stale", 2)[0]), repo.Grow("topicsync/drift/a", 1)[0]
		fetch(t, m)
		equal(t, []int{2, 1}, []int{held(t, m, merged, review), held(t, m, old...)})

		for _, count := range []int{3, 40} {
			added := repo.Grow("main", count)[:count]
			fetch(t, m)
			equal(t, count, held(t, m, added...))
		}
		equal(t, []int{1, 0}, []int{held(t, m, record...), held(t, m, old[len(old)-1])})

		for _, parent := range []string{record[0], merged} {
			from, next := repo.Tip(stateBranch), write(t, m, parent, files{"record": "1"})
			must(t, m.Push(t.Context(), stateBranch, from, next))
			equal(t, next, fetch(t, m).Tips[stateBranch])
		}
		repo.Git("fsck", "--strict")
	})
}

func TestRewrittenBranchDoesNotBringItsHistory(t *testing.T) {
	repo := seeded(t)
	old := repo.Grow("main", 200)
	m := openShallow(t, Config{URL: repo.Dir})
	repo.Git("update-ref", "refs/heads/main", old[20])
	rewritten := repo.Grow("main", 2)[:2]
	fetch(t, m)
	equal(t, 2, held(t, m, rewritten...))
	atMost(t, "old commits", 4, held(t, m, old...))
}

func TestDeepenFollowsOneLine(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		main, record := repo.Grow("main", 150), repo.Grow(stateBranch, 150)
		cfg.CacheDir = t.TempDir()
		m := openShallow(t, cfg)
		walkBack(t, m, record[0], 10)
		equal(t, []int{1, firstDepth}, []int{held(t, m, main...), held(t, m, record...)})

		must(t, m.Close())
		m = openShallow(t, cfg)
		equal(t, len(main), walkBack(t, m, main[0], 1000))
		equal(t, []int{len(main), firstDepth}, []int{held(t, m, main...), held(t, m, record...)})
	})
}

func TestLongWalkTakesFewRequestsAndNothingTwice(t *testing.T) {
	repo := seeded(t)
	for i := range 12 {
		side := fmt.Sprint("side-", i)
		repo.Git("branch", side, repo.Grow("main", 100)[90])
		repo.Merge(repo.Grow(side, 120)[0])
	}
	s := serve(t, repo)
	m := openShallow(t, Config{URL: s.url})
	for range 3 {
		repo.Merge(repo.Grow("side-0", 1)[0])
		fetch(t, m)
	}
	var walked int
	requests, moved := s.cost(func() { walked = walkBack(t, m, repo.Tip("main"), 10_000) })
	equal(t, repo.Git("rev-list", "--count", "main"), fmt.Sprint(walked))
	atMost(t, "requests", 5, requests)
	_, whole := s.cost(func() { fetch(t, open(t, Config{URL: s.url})) })
	atMost(t, "bytes", whole*11/10, moved)
}

func TestDeepenByID(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		main, gone, pull := repo.Grow("main", 100), repo.Grow("gone", 1)[0], repo.Grow("pull", 30)
		repo.Git("update-ref", "refs/pull/1/head", pull[0])
		repo.Git("branch", "-D", "gone", "pull")
		repo.Git("gc", "--prune=now")
		m := openShallow(t, cfg)
		for _, id := range []string{main[70], pull[25]} {
			must(t, m.Deepen(t.Context(), id))
			equal(t, 1, held(t, m, id))
		}
		for _, id := range []string{gone, repo.Git("rev-parse", "main~90^{tree}")} {
			wantIs(t, m.Deepen(t.Context(), id), ErrNotFound)
		}
		equal(t, []int{len(main), len(main)}, []int{walkBack(t, m, main[0], 1000), held(t, m, main...)})
	})
}

func TestDeepenBehindACommitThatTheServerLost(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		main := repo.Grow("main", 5)
		m := openShallow(t, cfg)
		repo.Git("update-ref", "refs/heads/main", main[1])
		repo.Git("gc", "--prune=now")
		equal(t, len(main), walkBack(t, m, main[0], 100))
	})
}

func TestAbsenceIsRememberedUntilABranchMoves(t *testing.T) {
	repo := seeded(t)
	s := serve(t, repo)
	m := openShallow(t, Config{URL: s.url})
	ask := func() int {
		requests, _ := s.cost(func() { wantIs(t, m.Deepen(t.Context(), unknownID), ErrNotFound) })
		fetch(t, m)
		return requests
	}
	equal(t, []int{1, 0}, []int{ask(), ask()})
	repo.Grow("main", 1)
	equal(t, []int{0, 1}, []int{ask(), ask()})
}

func TestOnlyARefusalIsAbsence(t *testing.T) {
	repo := seeded(t)
	parent := repo.Grow("main", 1)[1]
	s := serve(t, repo)
	answer := func(lines ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
			for _, line := range lines {
				fmt.Fprintf(w, "%04x%s", 4+len(line), line)
			}
		}
	}
	m := openShallow(t, Config{URL: s.url})
	for name, failure := range map[string]http.HandlerFunc{
		"an outage":        func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Down", http.StatusBadGateway) },
		"no repository":    http.NotFound,
		"a hang-up":        func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"nothing":          answer(),
		"another error":    answer("ERR upload-pack: out of memory at " + parent),
		"another's ID":     answer("ERR upload-pack: not our ref " + unknownID),
		"a cut pack":       answer("packfile\n", "\x01PACK\x00\x00\x00\x02\x00\x00\x00\x01"),
		"a broken packing": answer("packfile\n", "\x03aborting"),
	} {
		s.onTransfer(failure)
		if err := m.Deepen(t.Context(), parent); err == nil || errors.Is(err, ErrNotFound) {
			t.Errorf("%s: %v", name, err)
		}
	}
	s.onTransfer(answer("\x02TF401035: The object '" + unknownID + "' does not exist.\n"))
	wantIs(t, m.Deepen(t.Context(), unknownID), ErrNotFound)

	// JGit, unless it is told otherwise, gives only the tips of refs, in version 2 too.
	tip := repo.Grow("main", 1)[0]
	s.onTransfer(func(w http.ResponseWriter, r *http.Request) {
		if _, wanted, _ := strings.Cut(peekBody(r), "want "); !strings.HasPrefix(wanted, tip) {
			answer("ERR want "+wanted[:40]+" not valid")(w, r)
			return
		}
		s.backend.ServeHTTP(w, r)
	})
	must(t, m.Deepen(t.Context(), parent))
}

func TestDeepenHoldsUpNothingAndCanBeCancelled(t *testing.T) {
	repo := seeded(t)
	parent := repo.Grow("main", 1)[1]
	s := serve(t, repo)
	m := openShallow(t, Config{URL: s.url})
	stalled := make(chan struct{})
	s.onTransfer(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(peekBody(r), fmt.Sprint("deepen ", firstDepth)) {
			s.backend.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		close(stalled)
		<-r.Context().Done()
	})
	ctx, cancel := context.WithCancel(t.Context())
	var deepening sync.WaitGroup
	deepening.Go(func() { wantIs(t, m.Deepen(ctx, parent), context.Canceled) })
	<-stalled
	head := repo.Grow("main", 1)[0]
	equal(t, head, fetch(t, m).Head())
	must(t, m.Push(t.Context(), stateBranch, "", write(t, m, head, files{"record": "1"})))
	must(t, m.Deepen(t.Context(), head))
	cancel()
	deepening.Wait()
}

func TestConcurrentDeepening(t *testing.T) {
	repo := seeded(t)
	main, record := repo.Grow("main", 300), repo.Grow(stateBranch, 300)
	m := openShallow(t, Config{URL: repo.Dir})
	m.maxPacks = 3
	var workers sync.WaitGroup
	for _, line := range [][]string{main, record, main[100:]} {
		workers.Go(func() { equal(t, len(line), walkBack(t, m, line[0], 1000)) })
	}
	for tip, i := record[0], 0; i < 8; i++ {
		next := write(t, m, tip, files{"record": tip})
		must(t, m.Push(t.Context(), stateBranch, tip, next))
		tip = next
		repo.Grow("main", 2)
		fetch(t, m)
	}
	workers.Wait()
	equal(t, 601, held(t, m, slices.Concat(main, record)...))
}

func TestServerWithoutShallowGivesWholeHistory(t *testing.T) {
	repo := seeded(t)
	main := repo.Grow("main", 20)
	s := serve(t, repo)
	earlier := openShallow(t, Config{URL: s.url})
	s.speakV0("multi_ack side-band-64k")
	equal(t, len(main), held(t, openShallow(t, Config{URL: s.url}), main...))
	must(t, earlier.Deepen(t.Context(), main[1]))
	main = repo.Grow("main", 1)
	fetch(t, earlier)
	equal(t, len(main), held(t, earlier, main...))
}

func TestServerThatIsShallowItself(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		main := repo.Grow("main", 30)
		must(t, os.WriteFile(repo.Dir+"/shallow", []byte(main[20]+"\n"), 0o600))
		repo.Git("gc", "--prune=now")
		whole := open(t, cfg)
		fetch(t, whole)
		for _, m := range []*Mirror{whole, openShallow(t, cfg)} {
			walkBack(t, m, main[0], 21)
			wantIs(t, m.Deepen(t.Context(), main[21]), ErrNotFound)
		}
	})
}

func TestCacheBetweenWholeAndShallow(t *testing.T) {
	repo := seeded(t)
	main := repo.Grow("main", 20)
	s := serve(t, repo)
	cfg := Config{URL: s.url, CacheDir: t.TempDir()}
	// acceptable is how the first release checks a catalog, which it takes to have all history.
	acceptable := func() bool {
		text, err := os.ReadFile(cacheFiles(t, cfg.CacheDir, "catalog")[0])
		must(t, err)
		sum, body, _ := strings.Cut(string(text), "\n")
		return sum == fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	}
	must(t, openShallow(t, cfg).Close())
	equal(t, false, acceptable())

	whole := open(t, cfg)
	fetch(t, whole)
	equal(t, len(main), held(t, whole, main...))
	must(t, whole.Close())
	equal(t, true, acceptable())

	pack := strings.TrimSuffix(filepath.Base(cacheFiles(t, cfg.CacheDir, "*.pack")[0]), ".pack")
	body := fmt.Sprintf(`{"refs":{"tracked":"main","tips":{"main":%q}},"packs":[%q]}`, main[0], pack)
	must(t, os.WriteFile(cacheFiles(t, cfg.CacheDir, "catalog")[0], fmt.Appendf(nil, "%x\n%s", sha256.Sum256([]byte(body)), body), 0o600))
	s.onTransfer(func(http.ResponseWriter, *http.Request) { t.Error("the first release's cache was not used") })
	equal(t, len(main), held(t, openShallow(t, cfg), main...))
}

func TestDamageDoesNotLoseTheCommitBeingRead(t *testing.T) {
	repo := seeded(t)
	old := repo.Commit("main", files{"topics/a.yaml": strings.Repeat("old\n", 10)})
	repo.Commit("main", files{"topics/a.yaml": "new\n"})
	cfg := Config{URL: repo.Dir, CacheDir: t.TempDir()}
	m := openShallow(t, cfg)
	first := cacheFiles(t, cfg.CacheDir, "*.pack")[0]
	must(t, m.Deepen(t.Context(), old))
	must(t, m.Close())
	for _, path := range cacheFiles(t, cfg.CacheDir, "*.pack") {
		if info, err := os.Stat(path); err == nil && path != first {
			must(t, os.WriteFile(path, make([]byte, info.Size()), 0o600))
		}
	}
	equal(t, files{"topics/a.yaml": strings.Repeat("old\n", 10)}, contents(t, openShallow(t, cfg), old))
}
