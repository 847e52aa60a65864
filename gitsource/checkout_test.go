package gitsource

import (
	"os/exec"
	"testing"
)

func TestWorkingCopyIsFollowedOnMainWhateverIsCheckedOut(t *testing.T) {
	dir := t.TempDir()
	for _, args := range [][]string{
		{"init", "-b", "main"}, {"commit", "--allow-empty", "-m", "Start"}, {"checkout", "-b", "scratch"}, {"commit", "--allow-empty", "-m", "Try"},
	} {
		git := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	mirror, err := Open(Config{URL: dir, CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer mirror.Close()
	if refs, err := mirror.Fetch(t.Context()); err != nil || refs.Tracked != "main" {
		t.Errorf("it follows %q, %v", refs.Tracked, err)
	}
}
