// Package servers fetches, caches, starts and stops the real servers that the
// integration tests run against. Each listens on loopback, keeps its data in a
// temporary folder, and dies with the process that started it.
package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// EnvCache names the folder that holds downloaded servers.
const EnvCache = "TOPICSYNC_TEST_CACHE"

const fetchTimeout = 30 * time.Minute

// cached returns the cache folder called name, which fetch fills on first use.
// It is filled in place, because conda environments cannot be moved. A marker
// is written last, so a fetch that was interrupted starts again from nothing.
func cached(ctx context.Context, name string, fetch func(ctx context.Context, dir string) error) (string, error) {
	root, err := cacheRoot()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", fmt.Errorf("%w; set %s to a writable folder", err, EnvCache)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()

	dir := filepath.Join(root, name)
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("waiting for %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	marker := filepath.Join(dir, ".complete")
	if _, err := os.Stat(marker); err == nil {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fetch(ctx, dir); err != nil {
		return "", fmt.Errorf("fetching %s: %w", name, err)
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

func cacheRoot() (string, error) {
	if dir := os.Getenv(EnvCache); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set %s to a writable folder", err, EnvCache)
	}
	return filepath.Join(dir, "topicsync-test"), nil
}

// findProgram returns the first of names that is on the PATH.
func findProgram(advice string, names ...string) (string, error) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New(strings.Join(names, " or ") + " is not on the PATH. " + advice)
}
