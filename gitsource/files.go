package gitsource

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/store"
)

// A small repository can describe a vast tree by naming one folder many times.
const (
	maxEntries   = 500_000
	maxDepth     = 100
	maxPathBytes = 64 << 20
)

var errTooDeep = fmt.Errorf("%w: folders nest more than %d deep", ErrTooLarge, maxDepth)

// Files returns a commit's whole tree, sorted by path. The slice is shared and
// must not be modified.
func (m *Mirror) Files(commit string) ([]File, error) {
	id, err := parseID(commit)
	if err != nil {
		return nil, err
	}
	return healing(m, func() ([]File, error) {
		found, err := m.commit(id)
		if err != nil {
			return nil, err
		}
		if files, ok := m.listings.reuse(found.TreeHash); ok {
			return files, nil
		}
		w := walk{mirror: m, trees: map[plumbing.Hash][]store.TreeEntry{}, listing: listing{root: found.TreeHash, folders: map[folder]span{}}}
		if err := w.visit(folder{id: found.TreeHash}, 0); err != nil {
			return nil, fmt.Errorf("listing commit %s: %w", id, err)
		}
		w.finish()
		m.listings.add(w.listing)
		return w.files, nil
	})
}

// A folder is a tree at a path, which is empty or ends with a slash.
type folder struct {
	path string
	id   plumbing.Hash
}

// A span is the part of a listing that one folder takes, and what it cost to walk.
type span struct {
	start, end int
	cost       cost
}

type cost struct{ entries, pathBytes int }

type listing struct {
	root    plumbing.Hash
	files   []File
	folders map[folder]span
}

type walk struct {
	listing
	mirror *Mirror
	spent  cost
	// trees holds an entry for each that has been read, and the content of those that have come up again.
	trees map[plumbing.Hash][]store.TreeEntry
}

func (w *walk) visit(f folder, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	start, before := len(w.files), w.spent
	if files, known, ok := w.mirror.listings.folder(f); ok {
		if err := w.spent.add(known); err != nil {
			return err
		}
		w.files = append(w.files, files...)
	} else if err := w.read(f, depth); err != nil {
		return err
	}
	w.folders[f] = span{start, len(w.files), cost{w.spent.entries - before.entries, w.spent.pathBytes - before.pathBytes}}
	return nil
}

func (w *walk) read(f folder, depth int) error {
	entries, err := w.tree(f.id)
	if err != nil {
		return err
	}
	w.files = slices.Grow(w.files, min(len(entries), maxEntries))
	for _, entry := range entries {
		path := f.path + entry.Name
		if err := w.spent.add(cost{1, len(path)}); err != nil {
			return err
		}
		if !entry.IsFolder() {
			w.files = append(w.files, fileAt(path, entry))
		} else if err := w.visit(folder{path + "/", entry.ID}, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) tree(id plumbing.Hash) ([]store.TreeEntry, error) {
	entries, again := w.trees[id]
	if entries != nil {
		return entries, nil
	}
	entries, err := w.mirror.tree(id)
	if w.trees[id] = nil; again {
		w.trees[id] = entries
	}
	return entries, err
}

func (c *cost) add(more cost) error {
	c.entries += more.entries
	c.pathBytes += more.pathBytes
	if c.entries > maxEntries || c.pathBytes > maxPathBytes {
		return fmt.Errorf("%w: more than %d files and folders, or %d MiB of names", ErrTooLarge, maxEntries, maxPathBytes>>20)
	}
	return nil
}

// finish sorts the rare tree that is not in Git's order, which is the order of paths.
func (w *walk) finish() {
	byPath := func(a, b File) int { return strings.Compare(a.Path, b.Path) }
	if !slices.IsSortedFunc(w.files, byPath) {
		slices.SortStableFunc(w.files, byPath)
		w.folders = nil
	}
	w.files = slices.Clip(w.files)
}

// listings holds the trees listed lately, the latest first.
type listings []listing

func (l listings) reuse(root plumbing.Hash) ([]File, bool) {
	i := slices.IndexFunc(l, func(known listing) bool { return known.root == root })
	if i < 0 {
		return nil, false
	}
	found := l[i]
	copy(l[1:], l[:i])
	l[0] = found
	return found.files, true
}

func (l listings) folder(f folder) ([]File, cost, bool) {
	for _, known := range l {
		if s, ok := known.folders[f]; ok {
			return known.files[s.start:s.end], s.cost, true
		}
	}
	return nil, cost{}, false
}

func (l *listings) add(latest listing) {
	const minKept, maxKept, maxFiles = 3, 64, 60_000
	*l = slices.Insert(*l, 0, latest)
	files := 0
	for i, known := range *l {
		if files += len(known.files); i >= maxKept || i >= minKept && files > maxFiles {
			*l = slices.Delete(*l, i, len(*l))
			return
		}
	}
}
