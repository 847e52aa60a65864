package gitsource

import (
	"crypto/rand"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"topicsync/gitsource/internal/gittest"
)

func cacheSize(t testing.TB, cache string) (size int) {
	for _, path := range cacheFiles(t, cache, "*.pack") {
		info, err := os.Stat(path)
		must(t, err)
		size += int(info.Size())
	}
	return size
}

func TestPacksAreMergedWithNoDownload(t *testing.T) {
	for name, v0 := range map[string]bool{"bases by offset": false, "bases by ID": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := seeded(t)
			commits := []string{repo.Commit("main", manyFiles(200))}
			s := serve(t, repo)
			if v0 {
				s.speakV0(azureOffers)
			}
			cfg := Config{URL: s.url, CacheDir: t.TempDir(), Shallow: true}
			m := openShallow(t, cfg)
			m.maxPacks = 5
			// This is past the longest chain of deltas that a merge leaves.
			for i := range 60 {
				commits = append(commits, repo.Commit("main", files{"topics/a.yaml": strconv.Itoa(i)}))
				_, moved := s.cost(func() { fetch(t, m) })
				atMost(t, "bytes", 1500, moved)
				atMost(t, "packs", m.maxPacks, len(cacheFiles(t, cfg.CacheDir, "*.pack")))
			}
			for _, index := range cacheFiles(t, cfg.CacheDir, "*.idx") {
				repo.Git("verify-pack", index)
			}
			must(t, m.Close())
			s.handle(http.NotFound)
			equal(t, len(commits), held(t, open(t, cfg), commits...))
		})
	}
}

func TestMergeLeavesALargeOldPackAlone(t *testing.T) {
	repo := seeded(t)
	repo.Commit("main", manyFiles(200))
	cfg := Config{URL: repo.Dir, CacheDir: t.TempDir()}
	m := openShallow(t, cfg)
	m.maxPacks = 3
	large := cacheFiles(t, cfg.CacheDir, "*.pack")[0]
	for range 6 {
		repo.Grow("main", 1)
		fetch(t, m)
	}
	_, err := os.Stat(large)
	must(t, err)
}

func noise() string {
	var text strings.Builder
	for range 400 {
		text.WriteString(rand.Text())
	}
	return text.String()
}

func TestMergeDropsOnlyWhatIsOutOfUse(t *testing.T) {
	repo := seeded(t)
	main, pull := repo.Grow("main", 3), repo.Commit("pull", files{"p": "p"})
	cfg := Config{URL: repo.Dir, CacheDir: t.TempDir()}
	m := openShallow(t, cfg)
	m.maxPacks = 5
	_, err := m.Resolve(t.Context(), pull)
	must(t, err)
	unpushed := write(t, m, pull, files{"later": "x"})
	for range 30 {
		repo.Git("update-ref", "-d", "refs/heads/topicsync/drift/a")
		repo.Commit("topicsync/drift/a", files{"noise": noise()})
		m.lately = nil
		equal(t, 1, held(t, m, main[0]))
		fetch(t, m)
	}
	atMost(t, "bytes", 8*len(noise()), cacheSize(t, cfg.CacheDir))
	must(t, m.Push(t.Context(), stateBranch, "", unpushed))
	equal(t, files{"p": "p", "later": "x"}, contents(t, m, unpushed))
	equal(t, len(main), walkBack(t, m, main[0], 100))
}

func TestMergeKeepsWhatPassesRead(t *testing.T) {
	repo := seeded(t)
	base := repo.Grow("main", 40)[30]
	m := openShallow(t, Config{URL: repo.Dir})
	m.maxPacks = 2
	must(t, m.Deepen(t.Context(), base))
	for range 3 {
		repo.Grow("main", 1)
		fetch(t, m)
		equal(t, 1, held(t, m, base))
	}
}

// piledUp returns a closed cache with two packs.
func piledUp(t *testing.T) (*gittest.Repository, Config) {
	repo := seeded(t)
	cfg := Config{URL: repo.Dir, CacheDir: t.TempDir(), Shallow: true}
	m := openShallow(t, cfg)
	repo.Grow("main", 1)
	fetch(t, m)
	must(t, m.Close())
	return repo, cfg
}

func TestDeathDuringAMerge(t *testing.T) {
	repo, cfg := piledUp(t)
	m := open(t, cfg)
	m.maxPacks = 2
	merge, roots := m.planMerge()
	must(t, merge.Run(t.Context(), roots))
	equal(t, 3, len(cacheFiles(t, cfg.CacheDir, "*.pack")))
	must(t, m.Close())

	m = open(t, cfg)
	equal(t, 2, held(t, m, strings.Fields(repo.Git("rev-list", "main"))...))
	equal(t, 2, len(cacheFiles(t, cfg.CacheDir, "*.pack")))
}

func TestMergeDoesNotCopyDamage(t *testing.T) {
	repo, cfg := piledUp(t)
	path := cacheFiles(t, cfg.CacheDir, "*.pack")[0]
	data, err := os.ReadFile(path)
	must(t, err)
	data[len(data)-30] ^= 1
	must(t, os.WriteFile(path, data, 0o600))
	m := open(t, cfg)
	m.maxPacks = 2
	equal(t, 1, held(t, m, fetch(t, m).Head()))
	equal(t, 2, walkBack(t, m, repo.Tip("main"), 10))
}
