package remote

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// localDialer runs Git's own services, because go-git's in-process server
// does not compare a ref's old value.
type localDialer struct{ path string }

// IsCheckout reports whether the repository is a working copy on this machine.
func (r *Remote) IsCheckout() bool {
	local, isLocal := r.dialer.(localDialer)
	if !isLocal {
		return false
	}
	_, err := os.Stat(filepath.Join(local.path, ".git"))
	return err == nil || filepath.Base(local.path) == ".git"
}

func (localDialer) closeIdle() {}

func (d localDialer) dial(ctx context.Context, service string) (connection, error) {
	// A push that rewrites most of the record is kept as one pack, in half the time that a file for each object takes.
	cmd := exec.CommandContext(ctx, "git", "-c", "transfer.unpackLimit=32", strings.TrimPrefix(service, "git-"), d.path)
	cmd.Env = slices.DeleteFunc(os.Environ(), redirectsGit)
	if service == uploadPack {
		cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+askForV2)
	}
	// On SIGTERM Git removes its lock files.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	stderr := new(remarks)
	cmd.Stderr = stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("a local repository needs Git to be installed: %w", err)
	}
	// A hook can outlive Git and keep the pipe open.
	stop := context.AfterFunc(ctx, func() { _ = stdout.Close() })
	return &stream{stdin: stdin, stdout: bufio.NewReader(stdout), stderr: stderr, wait: func() {
		_ = cmd.Wait()
		stop()
	}}, nil
}

// redirectsGit picks the variables, as set inside a hook, that would turn Git
// to another repository or protocol.
func redirectsGit(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	switch name {
	case "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_PROTOCOL",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH":
		return true
	}
	return false
}
