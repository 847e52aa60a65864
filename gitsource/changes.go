package gitsource

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"topicsync/gitsource/internal/store"
)

// Changes returns the files that differ between two commits, sorted by path. An
// empty from stands for no commit. It reads only the folders that differ.
func (m *Mirror) Changes(from, to string) ([]Change, error) {
	before, err := parseOptionalID(from)
	if err != nil {
		return nil, err
	}
	after, err := parseID(to)
	if err != nil {
		return nil, err
	}
	return healing(m, func() ([]Change, error) {
		old := &object.Commit{TreeHash: emptyTree}
		current, err := m.commit(after)
		if err == nil && from != "" {
			old, err = m.commit(before)
		}
		if err != nil {
			return nil, err
		}
		c := comparison{mirror: m}
		if err := c.folder("", old.TreeHash, current.TreeHash, 0); err != nil {
			return nil, fmt.Errorf("comparing commit %s: %w", after, err)
		}
		slices.SortFunc(c.changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
		return c.changes, nil
	})
}

type comparison struct {
	mirror  *Mirror
	spent   cost
	changes []Change
}

func (c *comparison) folder(path string, before, after plumbing.Hash, depth int) error {
	if before == after {
		return nil
	}
	if depth > maxDepth {
		return errTooDeep
	}
	pairs, err := c.differing(before, after)
	if err != nil {
		return err
	}
	for key, pair := range pairs {
		if err := c.spent.add(cost{1, len(path) + len(key)}); err != nil {
			return err
		}
		if pair[0].IsFolder() || pair[1].IsFolder() {
			if err := c.folder(path+key, cmp.Or(pair[0].ID, emptyTree), cmp.Or(pair[1].ID, emptyTree), depth+1); err != nil {
				return err
			}
			continue
		}
		change := Change{Path: path + key}
		if change.Before, change.After = fileAt(change.Path, pair[0]), fileAt(change.Path, pair[1]); change.Before != change.After {
			c.changes = append(c.changes, change)
		}
	}
	return nil
}

// differing pairs the entries of two trees by sortKey, but for those that it sees
// side by side in both. For trees in Git's order, that is all that have not changed.
func (c *comparison) differing(before, after plumbing.Hash) (map[string][2]store.TreeEntry, error) {
	ids := [2]plumbing.Hash{before, after}
	var trees [2]string
	for side, id := range ids {
		var err error
		if trees[side], err = c.mirror.recentTree(id); err != nil {
			return nil, err
		}
	}
	pairs := map[string][2]store.TreeEntry{}
	for {
		if trees[0], trees[1] = skipShared(trees[0], trees[1]); trees[0] == "" && trees[1] == "" {
			return pairs, nil
		}
		old, oldRest, oldOK := store.CutEntry(trees[0])
		entry, rest, ok := store.CutEntry(trees[1])
		side := 1
		if trees[1] == "" || oldOK && sortKey(old) < sortKey(entry) {
			side, entry, rest, ok = 0, old, oldRest, oldOK
		}
		if !ok {
			return nil, fmt.Errorf("tree %s is malformed", ids[side])
		}
		pair := pairs[sortKey(entry)]
		pair[side], trees[side] = entry, rest
		pairs[sortKey(entry)] = pair
	}
}

// skipShared drops the entries that both trees start with, and decodes none.
func skipShared(a, b string) (string, string) {
	for {
		name := strings.IndexByte(a, 0)
		end := name + 1 + len(plumbing.ZeroHash)
		if name < 0 || end > min(len(a), len(b)) || a[:end] != b[:end] {
			return a, b
		}
		a, b = a[end:], b[end:]
	}
}

// recentTrees holds the trees compared last, since a walk meets each as the new one and as the old.
type recentTrees struct {
	content map[plumbing.Hash]string
	bytes   int
}

func (m *Mirror) recentTree(id plumbing.Hash) (string, error) {
	const maxBytes, overhead = 2 << 20, 100
	if tree, ok := m.compared.content[id]; ok {
		return tree, nil
	}
	tree, err := m.encodedTree(id)
	if err != nil {
		return "", err
	}
	if m.compared.content == nil || m.compared.bytes > maxBytes {
		m.compared = recentTrees{content: map[plumbing.Hash]string{}}
	}
	m.compared.content[id] = tree
	m.compared.bytes += len(tree) + overhead
	return tree, nil
}
