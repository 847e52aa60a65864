package store

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Object is a commit, tree, blob or tag. Its data is not to be modified.
type Object struct {
	Type plumbing.ObjectType
	Data []byte
}

// is checks for damage. It can skip the slow search for a forged collision, which indexing has made.
func (o Object) is(id plumbing.Hash) bool {
	sum := sha1.New()
	sum.Write(append(strconv.AppendInt([]byte(o.Type.String()+" "), int64(len(o.Data)), 10), 0))
	sum.Write(o.Data)
	return bytes.Equal(sum.Sum(nil), id[:])
}

// CutID takes a line such as "tree ID" off the start of a commit or a tag.
func CutID(data []byte, key string) (id plumbing.Hash, rest []byte, ok bool) {
	const digits = 2 * len(id)
	if rest, ok = bytes.CutPrefix(data, []byte(key+" ")); !ok || len(rest) <= digits || rest[digits] != '\n' {
		return id, data, false
	}
	_, err := hex.Decode(id[:], rest[:digits])
	return id, rest[digits+1:], err == nil
}

// CutLinks takes what a commit points at off its start. The tree is zero if the commit is malformed.
func CutLinks(commit []byte) (tree plumbing.Hash, parents []plumbing.Hash, rest []byte) {
	tree, commit, _ = CutID(commit, "tree")
	for {
		parent, rest, ok := CutID(commit, "parent")
		if !ok {
			return tree, parents, commit
		}
		parents, commit = append(parents, parent), rest
	}
}

// A TreeEntry is decoded here, as go-git would change unusual modes and refuse
// unusual names in the parts of a tree that we must leave as they are.
type TreeEntry struct {
	Name string
	Mode filemode.FileMode
	ID   plumbing.Hash
}

const modeKind = 0o170000

// IsFolder says whether the entry is a tree.
func (e TreeEntry) IsFolder() bool { return e.Mode&modeKind == filemode.Dir }

// IsFile is false for a folder, a symbolic link and a submodule.
func (e TreeEntry) IsFile() bool { return e.Mode&modeKind == filemode.Regular&modeKind }

// CutEntry takes the first entry off a tree. It fails if the tree is empty or malformed.
func CutEntry(tree string) (entry TreeEntry, rest string, ok bool) {
	octal, rest, _ := strings.Cut(tree, " ")
	entry.Name, rest, _ = strings.Cut(rest, "\x00")
	mode, err := strconv.ParseUint(octal, 8, 32)
	if err != nil || len(rest) < len(entry.ID) {
		return entry, "", false
	}
	entry.Mode = filemode.FileMode(mode)
	return entry, rest[copy(entry.ID[:], rest):], true
}
