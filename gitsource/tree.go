package gitsource

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"topicsync/gitsource/internal/store"
)

const maxTreeBytes = 32 << 20

// A treeEntry is decoded here, as go-git would change unusual modes and refuse
// unusual names in the parts of a tree that we must leave as they are.
type treeEntry struct {
	name string
	mode filemode.FileMode
	id   plumbing.Hash
}

const modeKind = 0o170000

func (e treeEntry) isFolder() bool { return e.mode&modeKind == filemode.Dir }
func (e treeEntry) isFile() bool   { return e.mode&modeKind == filemode.Regular&modeKind }

// tree decodes a tree that a commit or another tree names. The caller holds mu.
func (m *Mirror) tree(id plumbing.Hash) ([]treeEntry, error) {
	if id == emptyTree { // Git knows it without storing it
		return nil, nil
	}
	data, err := m.object(plumbing.TreeObject, id, maxTreeBytes)
	if errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("%w: tree %s is missing", store.ErrDamaged, id)
	} else if err != nil {
		return nil, err
	}
	entries := make([]treeEntry, 0, len(data)/40)
	for rest := string(data); rest != ""; {
		var entry treeEntry
		var octal string
		octal, rest, _ = strings.Cut(rest, " ")
		entry.name, rest, _ = strings.Cut(rest, "\x00")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || len(rest) < len(entry.id) {
			return nil, fmt.Errorf("tree %s is malformed", id)
		}
		entry.mode = filemode.FileMode(mode)
		rest = rest[copy(entry.id[:], rest):]
		entries = append(entries, entry)
	}
	return entries, nil
}

var emptyTree = plumbing.ComputeHash(plumbing.TreeObject, nil)

func encodeTree(entries []treeEntry) []byte {
	slices.SortFunc(entries, func(a, b treeEntry) int { return strings.Compare(a.sortKey(), b.sortKey()) })
	var data []byte
	for _, entry := range entries {
		data = append(strconv.AppendUint(data, uint64(entry.mode), 8), ' ')
		data = append(append(data, entry.name...), 0)
		data = append(data, entry.id[:]...)
	}
	return data
}

func (e treeEntry) sortKey() string {
	if e.isFolder() {
		return e.name + "/"
	}
	return e.name
}
