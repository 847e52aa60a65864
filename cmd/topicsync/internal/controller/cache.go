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

	"github.com/gofrs/flock"
)

// cacheDir is the folder that processes with one configuration share.
type cacheDir string

const (
	holderFile = "holder"
	lockPoll   = 50 * time.Millisecond
)

var holderID = regexp.MustCompile(`^[A-Z2-7]{26,}$`)

func (d cacheDir) path(name string) string { return filepath.Join(string(d), name) }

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
	kept, _ := os.ReadFile(d.path(holderFile))
	if id := strings.TrimSpace(string(kept)); holderID.MatchString(id) {
		return id, nil
	}
	id := rand.Text()
	if err := d.replace(holderFile, []byte(id+"\n")); err != nil {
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

// replace writes by renaming, so that a reader never sees half a file.
func (d cacheDir) replace(name string, data []byte) error {
	if err := os.WriteFile(d.path(name+".new"), data, 0o600); err != nil {
		return err
	}
	return os.Rename(d.path(name+".new"), d.path(name))
}
