// Package lineage answers questions about which commits come before which.
package lineage

import (
	"maps"
	"slices"

	"topicsync/gitsource"
)

// Git reads commits.
type Git interface {
	Commit(id string) (gitsource.Commit, error)
}

// CommonAncestor returns the latest commit that both have in their recent history, or "".
func CommonAncestor(git Git, ours, theirs string) (string, error) {
	shared, err := Ancestors(git, ours, nil)
	if err != nil {
		return "", err
	}
	// Walking back from theirs stops at each shared commit; the best is behind none of the others.
	reached, err := Ancestors(git, theirs, shared)
	if err != nil {
		return "", err
	}
	candidates := slices.DeleteFunc(slices.Sorted(maps.Keys(reached)), func(id string) bool { return !shared[id] })
	best := ""
	for _, id := range candidates {
		if best == "" {
			best = id
		} else if behind, err := Ancestors(git, id, nil); err != nil {
			return "", err
		} else if behind[best] {
			best = id
		}
	}
	return best, nil
}

// FirstParent returns "" for a commit with none.
func FirstParent(git Git, id string) (string, error) {
	commit, err := git.Commit(id)
	if err != nil || len(commit.Parents) == 0 {
		return "", err
	}
	return commit.Parents[0], nil
}

// Ancestors returns a commit and those before it, going no further than any in stop.
func Ancestors(git Git, from string, stop map[string]bool) (map[string]bool, error) {
	return Recent(git, from, stop, 10_000)
}

// Recent is Ancestors, for at most so many commits.
func Recent(git Git, from string, stop map[string]bool, searched int) (map[string]bool, error) {
	return walk(git, from, stop, searched, "")
}

// Includes reports whether Recent would return the wanted commit, and stops as soon as it knows.
func Includes(git Git, from, wanted string, stop map[string]bool, searched int) (bool, error) {
	seen, err := walk(git, from, stop, searched, wanted)
	return seen[wanted], err
}

func walk(git Git, from string, stop map[string]bool, searched int, until string) (map[string]bool, error) {
	seen := map[string]bool{}
	for queue := []string{from}; len(queue) > 0 && len(seen) < searched && !seen[until]; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		if seen[id] = true; stop[id] || id == until {
			continue
		}
		commit, err := git.Commit(id)
		if err != nil {
			return nil, err
		}
		queue = append(queue, commit.Parents...)
	}
	return seen, nil
}
