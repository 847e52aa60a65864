package gitsource

import (
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"topicsync/gitsource/internal/gittest"
)

func TestFetchFollowsTheRemote(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		m := open(t, cfg)
		first := repo.Tip("main")
		state := repo.Commit(stateBranch, files{"record": "1"})
		repo.Commit("topicsync-other/x", files{"x": "x"})
		refs := fetch(t, m)
		equal(t, Refs{Tracked: "main", Tips: files{"main": first, stateBranch: state}}, refs)
		clear(refs.Tips)

		second := repo.Commit("main", files{"b": "b"})
		repo.Git("branch", "-m", stateBranch, "topicsync/state")
		equal(t, files{"main": second, "topicsync/state": state}, fetch(t, m).Tips)
		equal(t, files{"topics/a.yaml": "a\n", "b": "b"}, contents(t, m, second))

		repo.Git("update-ref", "refs/heads/main", first)
		equal(t, first, fetch(t, m).Head())
	})
}

func TestTrackedBranch(t *testing.T) {
	for name, c := range map[string]struct {
		branches             []string
		head, asked, tracked string
		problem              string
	}{
		"empty":                  {tracked: "main"},
		"empty, configured":      {asked: "prod", tracked: "prod"},
		"default":                {branches: []string{"main", "trunk"}, head: "trunk", tracked: "trunk"},
		"dangling, one branch":   {branches: []string{"trunk", stateBranch}, tracked: "trunk"},
		"dangling, master":       {branches: []string{"feature", "master"}, tracked: "master"},
		"default is ours":        {branches: []string{"trunk", stateBranch}, head: stateBranch, tracked: "trunk"},
		"dangling, ambiguous":    {branches: []string{"a", "b"}, problem: "Set repo.branch to one of: a, b"},
		"configured and missing": {branches: []string{"a", "b"}, asked: "prod", problem: "it has: a, b"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := gittest.New(t)
			for _, branch := range c.branches {
				repo.Commit(branch, files{"name": branch})
			}
			if c.head != "" {
				repo.Git("symbolic-ref", "HEAD", "refs/heads/"+c.head)
			}
			for _, url := range []string{"file://" + repo.Dir, serve(t, repo).url} {
				refs, err := open(t, Config{URL: url, Branch: c.asked}).Fetch(t.Context())
				if c.problem != "" {
					wantError(t, err, c.problem)
					continue
				}
				must(t, err)
				equal(t, []string{c.tracked, repo.Tip(c.tracked)}, []string{refs.Tracked, refs.Head()})
			}
		})
	}
}

func TestLocalPaths(t *testing.T) {
	repo := seeded(t)
	head := repo.Commit("main", files{"b": "b"})
	for _, depth := range []string{"--no-tags", "--depth=1"} {
		checkout := filepath.Join(t.TempDir(), "my topics@work")
		repo.Git("clone", depth, "file://"+repo.Dir, checkout)
		m := open(t, Config{URL: checkout})
		equal(t, head, fetch(t, m).Head())
		must(t, m.Push(t.Context(), stateBranch, "", write(t, m, head, files{"c": "c"})))
	}
	_, err := open(t, Config{URL: t.TempDir()}).Fetch(t.Context())
	wantError(t, err, "does not appear to be a git repository")

	sha256 := t.TempDir()
	repo.Git("init", "--object-format=sha256", sha256)
	repo.Git("-C", sha256, "commit", "--allow-empty", "-m", "First")
	_, err = open(t, Config{URL: sha256}).Fetch(t.Context())
	wantError(t, err, "SHA-1")
}

func TestIdleFetchIsOneRequestAndNoWrite(t *testing.T) {
	for _, s := range []*server{serve(t, seeded(t)), serve(t, seeded(t)).speakV0(azureOffers)} {
		cache := t.TempDir()
		m := openShallow(t, Config{URL: s.url, CacheDir: cache})
		must(t, m.Push(t.Context(), stateBranch, "", write(t, m, "", files{"record": "1"})))
		catalog := cacheFiles(t, cache, "catalog")[0]
		before, err := os.Stat(catalog)
		must(t, err)
		requests, _ := s.cost(func() {
			fetch(t, m)
			must(t, m.Close())
			openShallow(t, Config{URL: s.url, CacheDir: cache})
		})
		equal(t, 2, requests)
		if after, err := os.Stat(catalog); err != nil || !os.SameFile(before, after) || !after.ModTime().Equal(before.ModTime()) {
			t.Error("the catalog was written again", err)
		}
	}
}

func TestBranchRewrittenDuringFetch(t *testing.T) {
	repo := seeded(t)
	s := serve(t, repo)
	replacement := repo.Commit("other", files{"b": "b"})
	var once sync.Once
	s.onTransfer(func(w http.ResponseWriter, r *http.Request) {
		once.Do(func() {
			repo.Git("update-ref", "refs/heads/main", replacement)
			repo.Git("gc", "--prune=now")
		})
		s.backend.ServeHTTP(w, r)
	})
	equal(t, replacement, fetch(t, open(t, Config{URL: s.url})).Head())
}
