package scenario

import (
	"strings"
)

// Export returns every branch of the remote, as git fast-export prints them.
func (r *Repository) Export() string {
	r.s.t.Helper()
	r.fetch()
	args := []string{"fast-export", "--refspec=refs/remotes/origin/*:refs/heads/*"}
	for line := range strings.Lines(r.Git("ls-remote", "--heads", "origin")) {
		_, branch, _ := strings.Cut(strings.TrimSpace(line), "refs/heads/")
		args = append(args, "origin/"+branch)
	}
	return r.Git(args...)
}

// Import puts the branches that Export returned in place of the remote's.
func (r *Repository) Import(branches string) {
	r.s.t.Helper()
	r.Git("checkout", "--detach")
	r.gitWithInput(branches, "fast-import", "--force", "--quiet")
	r.Git("push", "--force", "--all", "origin")
}
