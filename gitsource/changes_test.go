package gitsource

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"pgregory.net/rapid"

	"topicsync/gitsource/internal/gittest"
)

// changesByListing is the slow way to Changes.
func changesByListing(t testing.TB, m *Mirror, from, to string) (changes []Change) {
	sides, paths := [2]map[string]File{{}, {}}, map[string]bool{}
	for i, commit := range []string{from, to} {
		if commit == "" {
			continue
		}
		list, err := m.Files(commit)
		must(t, err)
		for _, file := range list {
			sides[i][file.Path], paths[file.Path] = file, true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if sides[0][path] != sides[1][path] {
			changes = append(changes, Change{path, sides[0][path], sides[1][path]})
		}
	}
	return changes
}

func TestChangesAreTheDifferenceOfTheListings(t *testing.T) {
	m := open(t, Config{URL: seeded(t).Dir})
	// These sort on both sides of a slash.
	paths := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", "a0", "b"}), 1, 3)
	rapid.Check(t, func(r *rapid.T) {
		var commits [2]string
		for i := range commits {
			for _, path := range rapid.SliceOfN(paths, 0, 12).Draw(r, "paths") {
				content := []byte(rapid.SampledFrom([]string{"1", "2"}).Draw(r, "content"))
				// It fails where a file is in a folder's way, or the reverse.
				next, _ := m.Write(Draft{Parent: commits[i], Files: map[string][]byte{strings.Join(path, "/"): content}})
				commits[i] = cmp.Or(next, commits[i])
			}
		}
		to := cmp.Or(commits[1], write(t, m, "", nil))
		got, err := m.Changes(commits[0], to)
		if want := changesByListing(t, m, commits[0], to); err != nil || !slices.Equal(want, got) {
			r.Fatalf("got %v, %v, want %v", got, err, want)
		}
	})
}

func TestChangesOfModesAndOddTrees(t *testing.T) {
	repo := gittest.New(t)
	from := repo.Commit("main", files{"link": "x", "run": "x", "z": "x"})
	to := repo.Commit("main", files{"120000:link": "x", "100755:run": "x"})
	blob := repo.Git("rev-parse", "main:z")
	id := plumbing.NewHash(blob)
	raw := string(id[:])
	unsorted := repo.Pipe("100644 z\x00"+raw+"100644 run\x00"+raw+"100644 new\x00"+raw, "hash-object", "-w", "-t", "tree", "--literally", "--stdin")
	odd := repo.Git("commit-tree", "-m", "Odd", "-p", to, unsorted)
	repo.Git("update-ref", "refs/heads/main", odd)
	m := open(t, Config{URL: repo.Dir})
	fetch(t, m)
	for to, want := range map[string][]Change{
		from: nil,
		to:   {{"link", File{"link", blob, false}, File{"link", blob, true}}},
		odd:  {{Path: "link", Before: File{"link", blob, false}}, {Path: "new", After: File{"new", blob, false}}},
	} {
		got, err := m.Changes(from, to)
		must(t, err)
		equal(t, want, got)
	}
	for _, pair := range [][2]string{{unknownID, to}, {from, unknownID}} {
		_, err := m.Changes(pair[0], pair[1])
		wantIs(t, err, ErrNotFound)
	}
}
