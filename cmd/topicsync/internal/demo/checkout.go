package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// checkout is a person's clone of a scratch repository.
type checkout struct {
	dir string
	// remote is the bare repository that the controller reads.
	remote string
}

func newCheckout(ctx context.Context, folder string) (checkout, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return checkout{}, errors.New("the demo needs Git. Install it, and put git on the PATH")
	}
	c := checkout{dir: filepath.Join(folder, "checkout"), remote: filepath.Join(folder, "topics.git")}
	if err := os.MkdirAll(filepath.Join(c.dir, "topics"), 0o700); err != nil {
		return c, err
	}
	return c, c.run(ctx,
		[]string{"init", "--bare", c.remote},
		[]string{"--git-dir", c.remote, "symbolic-ref", "HEAD", "refs/heads/main"},
		[]string{"init"},
		[]string{"symbolic-ref", "HEAD", "refs/heads/main"},
		[]string{"remote", "add", "origin", c.remote},
		[]string{"config", "user.name", "Demo"},
		[]string{"config", "user.email", "demo@example.invalid"},
		[]string{"config", "commit.gpgSign", "false"},
		[]string{"config", "core.excludesFile", os.DevNull},
		[]string{"config", "core.attributesFile", os.DevNull},
	)
}

func (c checkout) commit(ctx context.Context, file, content, message string) error {
	if err := os.WriteFile(filepath.Join(c.dir, file), []byte(content), 0o600); err != nil {
		return err
	}
	return c.run(ctx, []string{"add", file}, []string{"commit", "-m", message}, []string{"push", "-u", "origin", "HEAD"})
}

func (c checkout) run(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if _, err := c.git(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// git shuts out the user's own configuration, hooks and repository.
func (c checkout) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = c.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_EXEC_PATH=")
	})
	home := filepath.Dir(c.dir)
	cmd.Env = append(cmd.Env, "GIT_CONFIG_NOSYSTEM=1", "HOME="+home, "XDG_CONFIG_HOME="+home)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, complaint.String())
	}
	return string(out), nil
}
