package scenario

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// Git holds a lock for a millisecond or so. One that lasts this long has no owner.
const lockLifetime = 5 * time.Second

// ServerDir returns the repository's folder on Gitea, where only an administrator can go.
func (s *Scenario) ServerDir() string {
	s.t.Helper()
	dir, err := s.Gitea.RepositoryDir(s.project)
	s.Must(err)
	return dir
}

// StaleLocks returns the lock files that a push has left behind, as paths in ServerDir.
func (s *Scenario) StaleLocks() []string {
	s.t.Helper()
	stale := s.locks()
	for deadline := time.Now().Add(lockLifetime); len(stale) > 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		now := s.locks()
		stale = slices.DeleteFunc(stale, func(lock string) bool { return !slices.Contains(now, lock) })
	}
	return stale
}

func (s *Scenario) locks() (locks []string) {
	s.t.Helper()
	s.Must(fs.WalkDir(os.DirFS(s.ServerDir()), ".", func(path string, _ fs.DirEntry, err error) error {
		switch {
		case path == "objects":
			return fs.SkipDir
		case path == "packed-refs.lock", strings.HasPrefix(path, "refs/heads/") && strings.HasSuffix(path, ".lock"):
			locks = append(locks, path)
		case !errors.Is(err, fs.ErrNotExist): // Git removes a folder with its last branch
			return err
		}
		return nil
	}))
	return locks
}
