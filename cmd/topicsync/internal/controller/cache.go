package controller

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"topicsync/cmd/topicsync/internal/cache"

	"github.com/gofrs/flock"
)

// cacheDir is the folder that processes with one configuration share.
type cacheDir string

const (
	holderFile   = "holder"
	feedbackFile = "feedback.json"
	lockPoll     = 50 * time.Millisecond
)

var holderID = regexp.MustCompile(`^[A-Z2-7]{26,}$`)

func (d cacheDir) path(name string) string { return filepath.Join(string(d), name) }

func (d cacheDir) file(name string) cache.File { return cache.FileIn(string(d), name) }

func (d cacheDir) unusable(err error) error {
	return fmt.Errorf("cannot use the cache folder: %w. Set cacheDir to a folder that this user can write", err)
}

// holder returns this cache's name in the lease, making one if it is missing or damaged.
func (d cacheDir) holder() (string, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return "", d.unusable(err)
	}
	guard := flock.New(d.path(holderFile + ".lock"))
	if err := guard.Lock(); err != nil {
		return "", d.unusable(err)
	}
	defer guard.Close()
	if id := strings.TrimSpace(string(d.file(holderFile).Load())); holderID.MatchString(id) {
		return id, nil
	}
	id := rand.Text()
	if err := d.file(holderFile).Save([]byte(id + "\n")); err != nil {
		return "", d.unusable(err)
	}
	return id, nil
}

// lock makes this the only writing pass under the cache's holder. It calls waiting if it has to.
func (d cacheDir) lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	// The folder is disposable, so it may have gone since the last pass.
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, d.unusable(err)
	}
	guard := flock.New(d.path("pass.lock"))
	held, err := guard.TryLock()
	if err == nil && !held {
		waiting()
		held, err = guard.TryLockContext(ctx, lockPoll)
	}
	switch {
	case held:
		return func() { guard.Close() }, nil
	case ctx.Err() != nil:
		return nil, errors.New("stopped while waiting for another pass to finish. Nothing was written")
	}
	return nil, d.unusable(err)
}
