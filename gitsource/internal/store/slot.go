package store

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// A slot is one of the numbered folders under root, held by a lock beside it.
type slot struct {
	root string

	mu       sync.Mutex
	lock     *flock.Flock
	released bool
}

// claim returns the folder. It takes a new one if the lock was removed with the rest of the cache.
func (s *slot) claim() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released {
		return "", os.ErrClosed
	}
	if !s.held() {
		if err := s.lockFirstFree(); err != nil {
			return "", err
		}
	}
	return strings.TrimSuffix(s.lock.Path(), ".lock"), nil
}

func (s *slot) held() bool {
	if s.lock == nil {
		return false
	}
	ours, err := s.lock.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(s.lock.Path())
	return err == nil && os.SameFile(ours, current)
}

func (s *slot) lockFirstFree() error {
	if s.lock != nil {
		_ = s.lock.Close()
		s.lock = nil
	}
	if err := os.MkdirAll(s.root, 0o700); err != nil {
		return err
	}
	for n := 0; ; n++ {
		lock := flock.New(filepath.Join(s.root, strconv.Itoa(n)+".lock"))
		locked, err := lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			s.lock = lock
			return nil
		}
	}
}

func (s *slot) release() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.released = true
	if s.lock == nil {
		return nil
	}
	return s.lock.Close()
}
