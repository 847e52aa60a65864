package gitsource

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"topicsync/gitsource/internal/store"
)

// Read returns a file's content, or ErrTooLarge, without loading it, if it has more than limit bytes.
func (m *Mirror) Read(fileID string, limit int64) ([]byte, error) {
	id, err := parseID(fileID)
	if err != nil {
		return nil, err
	}
	return healing(m, func() ([]byte, error) { return m.object(plumbing.BlobObject, id, limit) })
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
