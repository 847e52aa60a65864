package gitsource

import (
	"strconv"
	"testing"

	"topicsync/gitsource/internal/gittest"
)

// BenchmarkHistory walks a local repository of 10,000 commits, beside 1,000 files.
func BenchmarkHistory(b *testing.B) {
	repo := gittest.New(b)
	repo.Commit("main", manyFiles(1000))
	commits := repo.Grow("main", 10_000)
	repo.Git("gc")
	b.Run("deepen to the start", func(b *testing.B) {
		for b.Loop() {
			walkBack(b, openShallow(b, Config{URL: repo.Dir}), commits[0], len(commits))
		}
	})
	m := open(b, Config{URL: repo.Dir})
	fetch(b, m)
	b.Run("read a commit and its changes", func(b *testing.B) {
		for i := 0; b.Loop(); i = (i + 1) % (len(commits) - 1) {
			commit, err := m.Commit(commits[i])
			must(b, err)
			_, err = m.Changes(commit.Parents[0], commit.ID)
			must(b, err)
		}
	})
}

// BenchmarkMirror works on a local repository of 10,000 files in one folder.
func BenchmarkMirror(b *testing.B) {
	repo := gittest.New(b)
	repo.Commit("main", manyFiles(10_000))
	cfg := Config{URL: repo.Dir, CacheDir: b.TempDir()}
	m := open(b, cfg)
	head := fetch(b, m).Head()
	must(b, m.Close())

	b.Run("open and read every file", func(b *testing.B) {
		for b.Loop() {
			m := open(b, cfg)
			contents(b, m, head)
			must(b, m.Close())
		}
	})
	m = open(b, cfg)
	b.Run("idle fetch", func(b *testing.B) {
		for b.Loop() {
			fetch(b, m)
		}
	})
	b.Run("change one file and list", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			_, err := m.Files(write(b, m, head, files{"topics/t00001.yaml": strconv.Itoa(i)}))
			must(b, err)
		}
	})
	b.Run("write every file", func(b *testing.B) {
		all := manyFiles(10_000)
		for b.Loop() {
			write(b, m, "", all)
		}
	})
	tip := ""
	b.Run("push a small change", func(b *testing.B) {
		for b.Loop() {
			next := write(b, m, tip, files{"record": tip})
			must(b, m.Push(b.Context(), stateBranch, tip, next))
			tip = next
		}
	})
}
