// Package gittest makes real repositories for tests, with the git command, and serves them.
package gittest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var environment = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=reviewer", "GIT_AUTHOR_EMAIL=reviewer@example.com",
	"GIT_COMMITTER_NAME=reviewer", "GIT_COMMITTER_EMAIL=reviewer@example.com",
}

// Run runs git in dir, and returns its trimmed output.
func Run(dir, stdin string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = dir, append(os.Environ(), environment...), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Repository is a bare repository whose default branch is main.
type Repository struct {
	Dir string
	t   testing.TB
	// seconds is the clock of Grow.
	seconds int
}

// New makes an empty repository.
func New(t testing.TB) *Repository {
	t.Helper()
	r := &Repository{Dir: t.TempDir(), t: t}
	r.Git("init", "--bare", "--template=", "--initial-branch=main")
	return r
}

// Git runs a command that must succeed.
func (r *Repository) Git(args ...string) string {
	r.t.Helper()
	return r.Pipe("", args...)
}

// Pipe is Git with an input.
func (r *Repository) Pipe(stdin string, args ...string) string {
	r.t.Helper()
	out, err := Run(r.Dir, stdin, args...)
	if err != nil {
		r.t.Fatal(err)
	}
	return out
}

// Tip returns a branch's commit, or "" if there is no such branch.
func (r *Repository) Tip(branch string) string {
	tip, _ := Run(r.Dir, "", "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return tip
}

// Commit adds a person's commit to a branch, which is an orphan if new. A path
// may follow a mode and a colon, as in "120000:link".
func (r *Repository) Commit(branch string, files map[string]string) string {
	r.t.Helper()
	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter reviewer <reviewer@example.com> 1700000000 +0100\ndata 5\nEdit\n", branch)
	if tip := r.Tip(branch); tip != "" {
		fmt.Fprintf(&script, "from %s\n", tip)
	}
	for name, content := range files {
		mode, path, hasMode := strings.Cut(name, ":")
		if !hasMode {
			mode, path = "100644", name
		}
		fmt.Fprintf(&script, "M %s inline %s\ndata %d\n%s\n", mode, path, len(content), content)
	}
	r.Pipe(script.String(), "fast-import", "--quiet")
	return r.Tip(branch)
}

// Grow adds commits to a branch, a second apart, that each change one file. It
// returns the branch's first-parent history, the latest first.
func (r *Repository) Grow(branch string, count int) []string {
	r.t.Helper()
	var script strings.Builder
	tip := r.Tip(branch)
	for i := range count {
		r.seconds++
		fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter reviewer <reviewer@example.com> %d +0100\ndata 5\nGrow\n", branch, 1700000000+r.seconds)
		if i == 0 && tip != "" {
			fmt.Fprintf(&script, "from %s\n", tip)
		}
		fmt.Fprintf(&script, "M 100644 inline %s.txt\ndata <<END\n%d\nEND\n", branch, r.seconds)
	}
	r.Pipe(script.String(), "fast-import", "--quiet")
	return strings.Fields(r.Git("rev-list", "--first-parent", "refs/heads/"+branch))
}

// Merge adds a commit to main, on Grow's clock, with the other as its second parent.
func (r *Repository) Merge(other string) string {
	r.t.Helper()
	r.seconds++
	const form = "commit refs/heads/main\ncommitter reviewer <reviewer@example.com> %d +0100\ndata 6\nMerge\nfrom %s\nmerge %s\n"
	r.Pipe(fmt.Sprintf(form, 1700000000+r.seconds, r.Tip("main"), other), "fast-import", "--quiet")
	return r.Tip("main")
}

// Crowd adds many refs, named by a format with one number, that point at a commit.
func (r *Repository) Crowd(format string, count int, commit string) {
	r.t.Helper()
	r.Git("pack-refs", "--all")
	path := filepath.Join(r.Dir, "packed-refs")
	packed, err := os.ReadFile(path)
	_, packed, _ = bytes.Cut(packed, []byte("\n")) // the header says that the lines are sorted
	for i := range count {
		packed = fmt.Appendf(packed, "%s "+format+"\n", commit, i)
	}
	if err := errors.Join(err, os.WriteFile(path, packed, 0o600)); err != nil {
		r.t.Fatal(err)
	}
}

// Hook installs a shell script as a hook.
func (r *Repository) Hook(name, script string) {
	r.t.Helper()
	dir := filepath.Join(r.Dir, "hooks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		r.t.Fatal(err)
	}
}

// Handler serves the repository at root, through git http-backend, to anyone.
func (r *Repository) Handler(root string) http.Handler {
	git, err := exec.LookPath("git")
	if err != nil {
		r.t.Fatal(err)
	}
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: root, Dir: r.Dir, Stderr: io.Discard,
		Env: append([]string{"GIT_PROJECT_ROOT=" + r.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=user"}, environment...),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body) // CGI takes no chunked request
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backend.ServeHTTP(w, request)
	})
}
