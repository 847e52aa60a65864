package gitsource

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"topicsync/gitsource/internal/gittest"
)

func TestFilesMatchGit(t *testing.T) {
	repo := gittest.New(t)
	repo.Commit("main", files{"a/b": "1", "a.yaml": "2", "a0": "3", "z/y/x": "4", "120000:link": "a", "é 1": ""})
	m := open(t, Config{URL: repo.Dir})
	for _, change := range []files{{}, {"a/c": "5"}, {"z/y/w": "6"}} {
		repo.Commit("main", change)
		list, err := m.Files(fetch(t, m).Head())
		must(t, err)
		var got []string
		for _, file := range list {
			kind := map[bool]string{false: "100644", true: "120000"}[file.Link]
			got = append(got, kind+" blob "+file.ID+"\t"+file.Path)
		}
		equal(t, strings.Split(repo.Git("-c", "core.quotePath=false", "ls-tree", "-r", "main"), "\n"), got)
	}
}

func TestReadDeltasAndLimits(t *testing.T) {
	repo := gittest.New(t)
	want := manyFiles(200)
	want["large"], want["large too"] = strings.Repeat("line\n", 1000), strings.Repeat("line\n", 999)+"last\n"
	repo.Commit("main", want)
	repo.Git("repack", "-adf")
	m := open(t, Config{URL: repo.Dir})
	equal(t, want, contents(t, m, fetch(t, m).Head()))
	for _, path := range []string{"large", "large too"} {
		id := repo.Git("rev-parse", "main:"+path)
		_, err := m.Read(id, 4999)
		wantIs(t, err, ErrTooLarge)
		_, err = m.Read(id, 5000)
		must(t, err)
	}
	_, err := m.Read(strings.Repeat("1", 40), 1)
	wantIs(t, err, ErrNotFound)
}

func TestVastTreesAreRefused(t *testing.T) {
	repo := seeded(t)
	tree := repo.Git("rev-parse", "main^{tree}")
	for range 4 {
		var entries strings.Builder
		for i := range 100 {
			fmt.Fprintf(&entries, "040000 tree %s\t%d\n", tree, i)
		}
		tree = repo.Pipe(entries.String(), "mktree")
	}
	repo.Git("branch", "wide", repo.Git("commit-tree", "-m", "Wide", tree))
	repo.Commit("deep", files{strings.Repeat("d/", maxDepth+1) + "f": "f"})
	for _, branch := range []string{"wide", "deep"} {
		m := open(t, Config{URL: repo.Dir, Branch: branch})
		head := fetch(t, m).Head()
		_, err := m.Files(head)
		wantIs(t, err, ErrTooLarge)
		_, err = m.Changes("", head)
		wantIs(t, err, ErrTooLarge)
		// What is the same in both is not read.
		changes, err := m.Changes(head, write(t, m, head, files{"new": "x"}))
		must(t, err)
		equal(t, 1, len(changes))
	}
}

func TestWrite(t *testing.T) {
	repo := gittest.New(t)
	head := repo.Commit("main", files{"100755:run": "1", "old/deep/only": "2", "a.b": "3", "120000:link": "old", "keep/x": "4"})
	m := open(t, Config{URL: repo.Dir})
	fetch(t, m)
	when := time.Unix(1700000000, 0)
	id, err := m.Write(Draft{Parent: head, Message: "Record\n", Time: when, Files: map[string][]byte{
		"run": []byte("new"), "old/deep/only": nil, "never/there": nil, "a/empty": {},
	}})
	must(t, err)
	must(t, m.Push(t.Context(), stateBranch, "", id))
	repo.Git("fsck", "--strict")
	equal(t, "100644 a.b\n040000 a\n100644 a/empty\n040000 keep\n100644 keep/x\n120000 link\n100755 run",
		repo.Git("ls-tree", "-rt", "--format=%(objectmode) %(path)", id))
	equal(t, "new", repo.Git("show", id+":run"))

	for _, want := range []Commit{
		{ID: id, Parents: []string{head}, Author: "topicsync <topicsync@localhost>", Time: when, Message: "Record\n", Ours: true},
		{ID: head, Author: "reviewer <reviewer@example.com>", Time: when, Message: "Edit\n"},
	} {
		got, err := m.Commit(want.ID)
		must(t, err)
		equal(t, want, got)
	}
	for path, problem := range (files{
		"link": "symbolic link", "link/x": "symbolic link", "keep": "is a folder", "run/x": "is a file",
		"../x": "cannot be a path", "/x": "cannot be a path", ".GIT/config": "cannot be a path", "": "cannot be a path",
	}) {
		_, err := m.Write(Draft{Parent: head, Files: map[string][]byte{path: {'x'}}})
		wantError(t, err, problem)
	}
}
