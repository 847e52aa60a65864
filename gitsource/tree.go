package gitsource

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/store"
)

const maxTreeBytes = 32 << 20

// tree decodes a tree that a commit or another tree names. The caller holds mu.
func (m *Mirror) tree(id plumbing.Hash) ([]store.TreeEntry, error) {
	rest, err := m.encodedTree(id)
	if err != nil {
		return nil, err
	}
	entries := make([]store.TreeEntry, 0, len(rest)/40)
	for rest != "" {
		entry, after, ok := store.CutEntry(rest)
		if !ok {
			return nil, fmt.Errorf("tree %s is malformed", id)
		}
		entries, rest = append(entries, entry), after
	}
	return entries, nil
}

func (m *Mirror) encodedTree(id plumbing.Hash) (string, error) {
	if id == emptyTree { // Git knows it without storing it
		return "", nil
	}
	data, err := m.object(plumbing.TreeObject, id, maxTreeBytes)
	if errors.Is(err, ErrNotFound) {
		return "", fmt.Errorf("%w: tree %s is missing", store.ErrDamaged, id)
	}
	return string(data), err
}

// fileAt returns zero for a zero entry.
func fileAt(path string, entry store.TreeEntry) File {
	if entry == (store.TreeEntry{}) {
		return File{}
	}
	return File{Path: path, ID: entry.ID.String(), Link: !entry.IsFile()}
}

var emptyTree = plumbing.ComputeHash(plumbing.TreeObject, nil)

func encodeTree(entries []store.TreeEntry) []byte {
	slices.SortFunc(entries, func(a, b store.TreeEntry) int { return strings.Compare(sortKey(a), sortKey(b)) })
	var data []byte
	for _, entry := range entries {
		data = append(strconv.AppendUint(data, uint64(entry.Mode), 8), ' ')
		data = append(append(data, entry.Name...), 0)
		data = append(data, entry.ID[:]...)
	}
	return data
}

func sortKey(e store.TreeEntry) string {
	if e.IsFolder() {
		return e.Name + "/"
	}
	return e.Name
}
