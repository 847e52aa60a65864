package gitsource

import (
	"strings"
	"testing"

	"topicsync/gitsource/internal/gittest"
)

func TestResolve(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		feature, pull := repo.Grow("feature", 40), repo.Grow("pull", 3)
		repo.Git("tag", "-a", "-m", "Release", "v1", feature[1])
		repo.Git("update-ref", "refs/pull/7/head", pull[0])
		repo.Git("branch", "-D", "pull")
		for _, cfg.Shallow = range []bool{false, true} {
			for ref, want := range (files{
				"HEAD": repo.Tip("main"), "feature": feature[0], "origin/feature": feature[0], "v1": feature[1], repo.Git("rev-parse", "v1"): feature[1],
				"refs/pull/7/head": pull[0], pull[0]: pull[0], feature[30]: feature[30],
				strings.ToUpper(pull[0][:8]): pull[0], pull[2][:7]: pull[2], feature[30][:6]: feature[30],
			}) {
				m := open(t, cfg)
				got, err := m.Resolve(t.Context(), ref)
				must(t, err)
				equal(t, []any{want, 1}, []any{got, len(contents(t, m, got))})
			}
			m := open(t, cfg)
			for _, ref := range []string{"absent", "", "abcdef12", unknownID, strings.Repeat("0", 40), repo.Git("rev-parse", "main^{tree}")} {
				_, err := m.Resolve(t.Context(), ref)
				wantIs(t, err, ErrNotFound)
			}
		}
	})
}

func TestResolveOfAHeadThatHasMovedIsNarrow(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		main, other := repo.Grow("main", 60), repo.Grow("other", 1)[0]
		repo.Git("branch", "pull", main[10])
		head, rewritten := repo.Grow("pull", 1)[0], repo.Grow("rewritten", 1)[0]
		m := openShallow(t, cfg)
		repo.Grow("pull", 1)
		repo.Git("branch", "-D", "rewritten")
		repo.Git("gc", "--prune=now")

		got, err := m.Resolve(t.Context(), head)
		must(t, err)
		equal(t, []any{head, 1}, []any{got, held(t, m, head)})
		_, err = m.Resolve(t.Context(), rewritten)
		wantIs(t, err, ErrNotFound)
		equal(t, 0, held(t, m, other, main[40]))
	})
}

func TestResolveByIDListsNothing(t *testing.T) {
	repo := seeded(t)
	head := repo.Grow("pull", 50)[1]
	repo.Crowd("refs/pull/%d/head", 1000, repo.Tip("main"))
	s := serve(t, repo)
	m := openShallow(t, Config{URL: s.url})
	requests, moved := s.cost(func() {
		_, err := m.Resolve(t.Context(), head)
		must(t, err)
	})
	equal(t, 1, requests)
	atMost(t, "bytes", 1000, moved)
}

func TestMergeQueue(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repository, cfg Config) {
		const branch = "gh-readonly-queue/trunk/pr-7-0123"
		repo.Git("branch", "-M", "main", "trunk")
		queued := repo.Grow(branch, 1)[0]
		repo.Grow("gh-readonly-queue/main/pr-8-0123", 1)
		m := openShallow(t, cfg)
		must(t, m.Push(t.Context(), stateBranch, "", write(t, m, "", nil)))
		cached, err := m.Cached()
		must(t, err)
		equal(t, []any{files{branch: queued}, 2, 0}, []any{cached.Queued, len(cached.Tips), held(t, m, queued)})
		_, err = m.Resolve(t.Context(), queued)
		must(t, err)
		equal(t, 1, held(t, m, queued))
		repo.Git("branch", "-D", branch)
		equal(t, 0, len(fetch(t, m).Queued))
	})
}
