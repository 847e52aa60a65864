package gitsource

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"topicsync/gitsource/internal/store"
)

const maxCommitBytes = 16 << 20

// Read returns a file's content, or ErrTooLarge, without loading it, if it has more than limit bytes.
func (m *Mirror) Read(fileID string, limit int64) ([]byte, error) {
	id, err := parseID(fileID)
	if err != nil {
		return nil, err
	}
	return healing(m, func() ([]byte, error) { return m.object(plumbing.BlobObject, id, limit) })
}

// Commit describes a commit that was fetched or written.
func (m *Mirror) Commit(id string) (Commit, error) {
	hash, err := parseID(id)
	if err != nil {
		return Commit{}, err
	}
	found, err := healing(m, func() (*object.Commit, error) { return m.commit(hash) })
	if err != nil {
		return Commit{}, err
	}
	commit := Commit{
		ID:      hash.String(),
		Author:  found.Author.String(),
		Time:    found.Committer.When.UTC(),
		Message: found.Message,
		Ours:    isOurs(found),
	}
	for _, parent := range found.ParentHashes {
		commit.Parents = append(commit.Parents, parent.String())
	}
	return commit, nil
}

// commit decodes a commit. The caller holds mu.
func (m *Mirror) commit(id plumbing.Hash) (*object.Commit, error) {
	data, err := m.object(plumbing.CommitObject, id, maxCommitBytes)
	if err != nil {
		return nil, err
	}
	var encoded plumbing.MemoryObject
	encoded.SetType(plumbing.CommitObject)
	_, _ = encoded.Write(data) // to memory
	var commit object.Commit
	if err := commit.Decode(&encoded); err != nil {
		return nil, fmt.Errorf("commit %s: %w", id, err)
	}
	return &commit, nil
}

// object returns content that the caller may keep. The caller holds mu.
func (m *Mirror) object(kind plumbing.ObjectType, id plumbing.Hash, limit int64) ([]byte, error) {
	found, err := m.store.Get(id, limit)
	if errors.Is(err, store.ErrMissing) {
		if drafted, ok := m.drafts.object(id); ok {
			found, err = store.Object{Type: drafted.Type, Data: bytes.Clone(drafted.Data)}, nil
		}
	}
	switch {
	case errors.Is(err, store.ErrTooLarge), int64(len(found.Data)) > limit:
		return nil, fmt.Errorf("%w: more than %d bytes", ErrTooLarge, limit)
	case errors.Is(err, store.ErrMissing), err == nil && found.Type != kind:
		return nil, fmt.Errorf("%s %s is %w", kind, id, ErrNotFound)
	}
	return found.Data, err
}

func parseID(id string) (plumbing.Hash, error) {
	if !plumbing.IsHash(id) {
		return plumbing.ZeroHash, fmt.Errorf("%q is not an object ID", id)
	}
	return plumbing.NewHash(id), nil
}

// parseOptionalID takes "" for the zero hash.
func parseOptionalID(id string) (plumbing.Hash, error) {
	if id == "" {
		return plumbing.ZeroHash, nil
	}
	return parseID(id)
}
