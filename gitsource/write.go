package gitsource

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"topicsync/gitsource/internal/signature"
	"topicsync/gitsource/internal/store"
)

// Write makes a commit and returns its ID. It can be read and built on at once,
// but is kept only in memory until it is pushed.
func (m *Mirror) Write(draft Draft) (string, error) {
	parent, err := parseOptionalID(draft.Parent)
	if err != nil {
		return "", err
	}
	if strings.ContainsRune(draft.Message, 0) {
		return "", errors.New("a commit message cannot hold a NUL")
	}
	changes, err := groupByFolder(draft.Files)
	if err != nil {
		return "", err
	}
	sign, err := m.identity.signer()
	if err != nil {
		return "", err
	}
	return healing(m, func() (string, error) {
		b := builder{mirror: m, sign: sign, objects: map[plumbing.Hash]store.Object{}}
		id, err := b.commit(parent, changes, draft)
		if err != nil {
			return "", err
		}
		m.drafts.add(drafted{id: id, parent: parent, objects: b.objects})
		return id.String(), nil
	})
}

// folderChanges is what changes in one folder, by name.
type folderChanges struct {
	files   map[string][]byte
	folders map[string]*folderChanges
}

func newFolderChanges() *folderChanges {
	return &folderChanges{files: map[string][]byte{}, folders: map[string]*folderChanges{}}
}

func groupByFolder(files map[string][]byte) (*folderChanges, error) {
	root := newFolderChanges()
	for path, content := range files {
		names := strings.Split(path, "/")
		if len(names) > maxDepth || slices.ContainsFunc(names, forbiddenName) {
			return nil, fmt.Errorf("%q cannot be a path in a repository", path)
		}
		at, last := root, len(names)-1
		for _, name := range names[:last] {
			if at.folders[name] == nil {
				at.folders[name] = newFolderChanges()
			}
			at = at.folders[name]
		}
		at.files[names[last]] = content
	}
	return root, nil
}

func forbiddenName(name string) bool {
	return name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.ContainsRune(name, 0)
}

// A builder collects the objects that a commit adds to its parent.
type builder struct {
	mirror  *Mirror
	sign    signature.Sign
	objects map[plumbing.Hash]store.Object
}

func (b builder) add(kind plumbing.ObjectType, data []byte) plumbing.Hash {
	id := plumbing.ComputeHash(kind, data)
	b.objects[id] = store.Object{Type: kind, Data: data}
	return id
}

func (b builder) commit(parent plumbing.Hash, changes *folderChanges, draft Draft) (id plumbing.Hash, err error) {
	us := object.Signature{Name: b.mirror.identity.name, Email: b.mirror.identity.email, When: draft.Time.UTC()}
	if us.When.IsZero() {
		us.When = time.Now().UTC()
	}
	commit := object.Commit{Author: us, Committer: us, Message: draft.Message, TreeHash: emptyTree}
	if !parent.IsZero() {
		base, err := b.mirror.commit(parent)
		if err != nil {
			return id, err
		}
		commit.TreeHash, commit.ParentHashes = base.TreeHash, []plumbing.Hash{parent}
	}
	if commit.TreeHash, err = b.tree(folder{id: commit.TreeHash}, changes); err != nil {
		return id, err
	}
	data, err := finish(&commit, b.sign)
	return b.add(plumbing.CommitObject, data), err
}

func (b builder) tree(f folder, changes *folderChanges) (plumbing.Hash, error) {
	old, err := b.mirror.tree(f.id)
	if err != nil {
		return f.id, err
	}
	// Only the entries that change are looked up, so that a large folder stays cheap.
	touched := map[string]store.TreeEntry{}
	kept := slices.DeleteFunc(old, func(entry store.TreeEntry) bool {
		_, changed := changes.files[entry.Name]
		if changed = changed || changes.folders[entry.Name] != nil; changed {
			touched[entry.Name] = entry
		}
		return changed
	})
	if err := b.changeFiles(f.path, touched, changes.files); err != nil {
		return f.id, err
	}
	if err := b.changeFolders(f.path, touched, changes.folders); err != nil {
		return f.id, err
	}
	return b.add(plumbing.TreeObject, encodeTree(slices.AppendSeq(kept, maps.Values(touched)))), nil
}

func (b builder) changeFiles(path string, entries map[string]store.TreeEntry, files map[string][]byte) error {
	for name, content := range files {
		entry, exists := entries[name]
		switch {
		case !exists:
			entry = store.TreeEntry{Name: name, Mode: filemode.Regular}
		case !entry.IsFile():
			return inTheWay(path, entry)
		}
		if content == nil {
			delete(entries, name)
			continue
		}
		entry.ID = b.add(plumbing.BlobObject, bytes.Clone(content))
		entries[name] = entry
	}
	return nil
}

func (b builder) changeFolders(path string, entries map[string]store.TreeEntry, folders map[string]*folderChanges) (err error) {
	for name, changes := range folders {
		entry, exists := entries[name]
		switch {
		case !exists:
			entry = store.TreeEntry{Name: name, Mode: filemode.Dir, ID: emptyTree}
		case !entry.IsFolder():
			return inTheWay(path, entry)
		}
		if entry.ID, err = b.tree(folder{path + name + "/", entry.ID}, changes); err != nil {
			return err
		}
		if entries[name] = entry; entry.ID == emptyTree {
			delete(entries, name)
		}
	}
	return nil
}

func inTheWay(path string, entry store.TreeEntry) error {
	switch path += entry.Name; {
	case entry.IsFolder():
		return fmt.Errorf("cannot write the file %s: it is a folder", path)
	case entry.IsFile():
		return fmt.Errorf("cannot write under %s: it is a file", path)
	}
	return fmt.Errorf("cannot write to %s: it is a symbolic link or a submodule, which is never followed", path)
}
