package scenario

import (
	"fmt"
	"os"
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

// Pad pushes n commits to main that concern no definition.
func (r *Repository) Pad(n int) {
	r.s.t.Helper()
	r.fetch()
	var stream strings.Builder
	stream.WriteString("reset refs/padding\nfrom refs/remotes/origin/main\n")
	for i := range n {
		fmt.Fprintf(&stream, "commit refs/padding\ncommitter other <other@example.com> now\ndata <<.\nWork on the app\n.\n"+
			"M 644 inline app/version.txt\ndata <<.\n%d of %d\n.\n", i, n)
	}
	r.gitWithInput(stream.String(), "fast-import", "--force", "--quiet", "--date-format=now")
	r.Git("push", "origin", "refs/padding:refs/heads/main")
}

// Keep returns a branch's commit, which the clone then holds whatever becomes of the branch.
func (r *Repository) Keep(branch string) string {
	r.s.t.Helper()
	r.fetch()
	return strings.TrimSpace(r.Git("rev-parse", "origin/"+branch))
}

// OnMain runs git commands, each a list of arguments, on the remote's main, and pushes the result whatever it is.
func (r *Repository) OnMain(commands ...[]string) {
	r.s.t.Helper()
	r.fetch()
	r.Git("checkout", "--force", "--detach", "origin/main")
	for _, args := range commands {
		r.Git(args...)
	}
	r.Git("push", "--force", "origin", "HEAD:refs/heads/main")
}

// LoseCache removes the cache, as a CI runner does between jobs.
func (s *Scenario) LoseCache() {
	s.t.Helper()
	s.Must(os.RemoveAll(s.CacheDir))
}
