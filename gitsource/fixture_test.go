package gitsource

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"topicsync/gitsource/internal/gittest"
)

const stateBranch = "topicsync/state/prod"

type files = map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func wantIs(t testing.TB, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("got %v, want %v", err, target)
	}
}

// seeded returns a repository with one commit on main.
func seeded(t testing.TB) *gittest.Repository {
	repo := gittest.New(t)
	repo.Commit("main", files{"topics/a.yaml": "a\n"})
	return repo
}

func manyFiles(count int) files {
	many := files{}
	for i := range count {
		many[fmt.Sprintf("topics/t%05d.yaml", i)] = fmt.Sprintf("kind: Topic\nname: t%05d\npartitions: 1\nconfig:\n  retention.ms: 7d\n  cleanup.policy: delete\n", i)
	}
	return many
}

func open(t testing.TB, cfg Config) *Mirror {
	t.Helper()
	if cfg.CacheDir == "" {
		cfg.CacheDir = t.TempDir()
	}
	m, err := Open(cfg)
	must(t, err)
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func fetch(t testing.TB, m *Mirror) Refs {
	t.Helper()
	refs, err := m.Fetch(t.Context())
	must(t, err)
	return refs
}

func write(t testing.TB, m *Mirror, parent string, changes files) string {
	t.Helper()
	draft := Draft{Parent: parent, Message: "Record\n", Time: time.Unix(1700000000, 0), Files: map[string][]byte{}}
	for path, content := range changes {
		draft.Files[path] = []byte(content)
	}
	id, err := m.Write(draft)
	must(t, err)
	return id
}

func contents(t testing.TB, m *Mirror, commit string) files {
	t.Helper()
	list, err := m.Files(commit)
	must(t, err)
	found := files{}
	for _, file := range list {
		content, err := m.Read(file.ID, 1<<20)
		must(t, err)
		found[file.Path] = string(content)
	}
	return found
}
