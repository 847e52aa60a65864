// Package store keeps Git objects, and the refs last seen, in a disposable
// folder. Nothing is synced to disk; instead all that is read is checked
// against its hash, and a failed check is ErrDamaged.
package store

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
)

var (
	// ErrDamaged says that the store must be wiped.
	ErrDamaged = errors.New("the cache is damaged")
	// ErrMissing says that an intact store does not hold the object.
	ErrMissing = errors.New("not in the repository")
	// ErrTooLarge says that an object is past the limit given.
	ErrTooLarge = errors.New("too large")
)

// Store is one process's objects. Each commit in it has its whole tree. It is not
// safe for concurrent use, except that Receive may run beside the other methods.
type Store struct {
	slot   *slot
	packs  []*Pack
	reader reader

	shallow bool
	heads   []plumbing.Hash
	edge    ancestry
}

// Open claims the first folder under root that no other process holds. Unless
// the store is shallow, it takes each commit to come with all its history.
func Open(root string, shallow bool) (*Store, error) {
	slot := &slot{root: root}
	if _, err := slot.claim(); err != nil {
		return nil, writeError(root, err)
	}
	return &Store{slot: slot, shallow: shallow}, nil
}

// Close frees the folder for another process.
func (s *Store) Close() error {
	s.closePacks()
	return s.slot.release()
}

// Wipe forgets everything.
func (s *Store) Wipe() {
	s.closePacks()
	if dir, err := s.slot.claim(); err == nil {
		_ = os.RemoveAll(dir) // what stays is listed nowhere, and never read
	}
}

func (s *Store) closePacks() {
	for _, pack := range s.packs {
		_ = pack.file.Close()
	}
	s.packs, s.reader, s.heads, s.edge = nil, reader{}, nil, nil
}

// PackCount returns the number of packs, each of which slows reads a little.
func (s *Store) PackCount() int { return len(s.packs) }

// Add makes a received pack readable.
func (s *Store) Add(pack *Pack) {
	if s.hasPack(pack.name) {
		pack.Discard()
		return
	}
	added := pack.commits
	maps.DeleteFunc(added, func(id plumbing.Hash, _ []plumbing.Hash) bool { return s.Has(id) })
	s.packs, pack.commits = append(s.packs, pack), nil
	s.learn(added)
}

func (s *Store) hasPack(name string) bool {
	return slices.ContainsFunc(s.packs, func(p *Pack) bool { return p.name == name })
}

// Has says whether the store lists an object.
func (s *Store) Has(id plumbing.Hash) bool {
	pack, _ := s.find(id)
	return pack != nil
}

// find starts with the newest pack, where what a pass has not read before usually is.
func (s *Store) find(id plumbing.Hash) (*Pack, int64) {
	for _, pack := range slices.Backward(s.packs) {
		if offset, ok := pack.offset(id); ok {
			return pack, offset
		}
	}
	return nil, 0
}

// Get returns an object of at most limit bytes. A larger one is not loaded.
func (s *Store) Get(id plumbing.Hash, limit int64) (Object, error) {
	pack, offset := s.find(id)
	if pack == nil {
		return Object{}, ErrMissing
	}
	object, err := s.reader.read(pack, offset, min(limit, s.reader.limit()), 0)
	switch {
	case errors.Is(err, ErrTooLarge):
		// The size is all that was read, so only the pack's checksum can vouch for it.
		if err = pack.verify(); err == nil {
			return Object{}, ErrTooLarge
		}
	case err == nil && !object.is(id):
		err = errors.New("its content does not match its ID")
	}
	if err != nil {
		return Object{}, fmt.Errorf("%w: object %s: %w", ErrDamaged, id, err)
	}
	return object, nil
}

// WithPrefix returns the IDs that start with the given lower-case hex digits.
func (s *Store) WithPrefix(prefix string) ([]plumbing.Hash, error) {
	var found []plumbing.Hash
	for _, pack := range s.packs {
		entries, err := pack.entries()
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if strings.HasPrefix(entry.Hash.String(), prefix) && !slices.Contains(found, entry.Hash) {
				found = append(found, entry.Hash)
			}
		}
	}
	return found, nil
}

// writableDir returns the store's folder, which someone may have removed.
func (s *Store) writableDir() (string, error) {
	dir, err := s.slot.claim()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", writeError(s.slot.root, err)
	}
	return dir, nil
}

func writeError(dir string, err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk that holds the cache is full. Free some space, or move cacheDir: %w", err)
	}
	return fmt.Errorf("cannot write the cache in %s. Set cacheDir to a writable folder: %w", filepath.Clean(dir), err)
}
