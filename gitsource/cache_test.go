package gitsource

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func cacheFiles(t testing.TB, cache, pattern string) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(cache, "git", "*", "*", pattern))
	if err != nil || len(found) == 0 {
		t.Fatalf("no %s in the cache: %v", pattern, err)
	}
	return found
}

func TestCacheOutlivesTheProcess(t *testing.T) {
	repo := seeded(t)
	cfg := Config{URL: repo.Dir, CacheDir: t.TempDir()}
	first := open(t, cfg)
	head := fetch(t, first).Head()
	record := write(t, first, "", files{"record": "1"})
	must(t, first.Push(t.Context(), stateBranch, "", record))

	beside := open(t, cfg)
	_, err := beside.Cached()
	wantError(t, err, "no copy")
	equal(t, head, fetch(t, beside).Head())

	must(t, first.Close())
	must(t, os.RemoveAll(repo.Dir))
	next := open(t, cfg)
	refs, err := next.Cached()
	must(t, err)
	equal(t, Refs{Tracked: "main", Tips: files{"main": head, stateBranch: record}}, refs)
	equal(t, files{"record": "1"}, contents(t, next, record))
}

func TestDamageHeals(t *testing.T) {
	repo := seeded(t)
	head := repo.Commit("main", manyFiles(3))
	cfg := Config{URL: repo.Dir, CacheDir: t.TempDir()}
	m := open(t, cfg)
	want := contents(t, m, fetch(t, m).Head())
	must(t, m.Close())

	damages := []func(path string, data []byte) error{
		func(path string, _ []byte) error { return os.Remove(path) },
		func(path string, _ []byte) error { return os.Truncate(path, 0) },
		func(path string, data []byte) error { return os.Truncate(path, int64(len(data)/2)) },
	}
	const flips = 12
	for i := range flips {
		damages = append(damages, func(path string, data []byte) error {
			data[12+i*(len(data)-12)/flips] ^= 0x8f
			return os.WriteFile(path, data, 0o600)
		})
	}
	for _, pattern := range []string{"*.pack", "*.idx", "catalog"} {
		for _, damage := range damages {
			path := cacheFiles(t, cfg.CacheDir, pattern)[0]
			data, err := os.ReadFile(path)
			must(t, errors.Join(err, damage(path, data)))
			m := open(t, cfg)
			equal(t, head, fetch(t, m).Head())
			equal(t, want, contents(t, m, head))
			must(t, m.Close())
		}
	}
}

func TestDamageWhileOfflineIsNotAbsence(t *testing.T) {
	repo := seeded(t)
	cfg := Config{URL: repo.Dir, CacheDir: t.TempDir()}
	m := open(t, cfg)
	head := fetch(t, m).Head()
	must(t, m.Close())
	must(t, os.Truncate(cacheFiles(t, cfg.CacheDir, "*.pack")[0], 20))
	must(t, os.Rename(repo.Dir, repo.Dir+"-away"))
	m = open(t, cfg)
	for range 2 {
		_, err := m.Files(head)
		if wantError(t, err, "damaged"); errors.Is(err, ErrNotFound) {
			t.Error(err)
		}
	}
	must(t, os.Rename(repo.Dir+"-away", repo.Dir))
	equal(t, files{"topics/a.yaml": "a\n"}, contents(t, m, head))
}

func TestCacheRemovedWhileOpen(t *testing.T) {
	repo := seeded(t)
	cfg := Config{URL: repo.Dir, CacheDir: t.TempDir()}
	m := open(t, cfg)
	fetch(t, m)
	must(t, os.RemoveAll(cfg.CacheDir))
	repo.Commit("main", files{"b": "b"})
	equal(t, 2, len(contents(t, m, fetch(t, m).Head())))
	must(t, m.Close())
	m = open(t, cfg)
	equal(t, 2, len(contents(t, m, fetch(t, m).Head())))
}

func TestFullDisk(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	repo := seeded(t)
	cfg := Config{URL: repo.Dir, CacheDir: t.TempDir()}
	m := open(t, cfg)
	fetch(t, m)
	full := cacheFiles(t, cfg.CacheDir, "catalog")[0] + ".new"
	must(t, os.Symlink("/dev/full", full))
	record := write(t, m, "", files{"record": "1"})
	must(t, m.Push(t.Context(), stateBranch, "", record))
	_, err := m.Fetch(t.Context())
	wantError(t, err, "disk that holds the cache is full")

	must(t, os.Remove(full))
	fetch(t, m)
	must(t, m.Close())
	equal(t, files{"record": "1"}, contents(t, open(t, cfg), record))
}
