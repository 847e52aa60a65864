package scenario

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A File is a path in the repository and its content.
type File struct {
	Path    string
	Content string
}

// A Repository is a person's clone, driven with the git command.
type Repository struct {
	Dir string // the work tree
	URL string // the remote, as topicsync is given it

	s *Scenario
}

func (s *Scenario) newRepository(url string) *Repository {
	s.t.Helper()
	r := &Repository{Dir: filepath.Join(s.dir, "clone"), URL: url, s: s}
	s.Must(os.Mkdir(r.Dir, 0o755))
	s.Configure("repo.url", url)
	return r
}

func (s *Scenario) hostLocally() {
	s.t.Helper()
	r := s.newRepository(filepath.Join(s.dir, "remote.git"))
	r.Git("init", "--bare", "--initial-branch=main", r.URL)
	r.Git("init", "--initial-branch=main")
	r.Git("remote", "add", "origin", r.URL)
	r.Git("commit", "--allow-empty", "--message=Start")
	r.Git("push", "origin", "main")
	s.Repo = r
}

// Git runs git in the clone, without the user's own settings, and returns its output.
func (r *Repository) Git(args ...string) string {
	r.s.t.Helper()
	return r.gitWithInput("", args...)
}

func (r *Repository) gitWithInput(input string, args ...string) string {
	r.s.t.Helper()
	settings := []string{"-c", "user.name=reviewer", "-c", "user.email=reviewer@example.com", "-c", "maintenance.auto=false"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir, cmd.Stdin = r.Dir, strings.NewReader(input)
	cmd.Env = append(environment(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.s.t.Fatalf("git %s: %v\n%s", args[0], err, stderr.String())
	}
	return string(out)
}

// environment drops the GIT_ variables that a hook which runs the tests would
// pass on: they would aim git at the developer's own repository.
func environment() []string {
	var env []string
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "GIT_") {
			env = append(env, variable)
		}
	}
	return env
}

func (r *Repository) fetch() {
	r.s.t.Helper()
	r.Git("fetch", "--prune", "origin")
}

// Write changes the work tree and commits nothing.
func (r *Repository) Write(files ...File) {
	r.s.t.Helper()
	for _, file := range files {
		path := filepath.Join(r.Dir, file.Path)
		r.s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
		r.s.Must(os.WriteFile(path, []byte(file.Content), 0o644))
	}
}

// Commit pushes one commit with the files to main, and returns its hash.
func (r *Repository) Commit(files ...File) string {
	r.s.t.Helper()
	return r.CommitTo("main", files...)
}

// CommitTo is Commit for any branch. A new one starts from main.
func (r *Repository) CommitTo(branch string, files ...File) string {
	r.s.t.Helper()
	r.fetch()
	base := "origin/" + branch
	if branch != "main" && r.Git("branch", "--remotes", "--list", base) == "" {
		base = "origin/main"
	}
	r.Git("checkout", "--force", "--detach", base)
	r.Write(files...)
	r.Git("add", "--all")
	r.Git("commit", "--message=Change definitions")
	r.Git("push", "origin", "HEAD:refs/heads/"+branch)
	return strings.TrimSpace(r.Git("rev-parse", "HEAD"))
}

// Merge merges a branch into main, with no forge involved.
func (r *Repository) Merge(branch string) {
	r.s.t.Helper()
	r.fetch()
	r.Git("checkout", "--force", "--detach", "origin/main")
	r.Git("merge", "--no-ff", "--no-edit", "origin/"+branch)
	r.Git("push", "origin", "HEAD:refs/heads/main")
}

// DeleteBranch deletes a branch from the remote.
func (r *Repository) DeleteBranch(branch string) {
	r.s.t.Helper()
	r.Git("push", "origin", ":refs/heads/"+branch)
}

// Branches maps the remote's branches that start with prefix to their commits.
func (r *Repository) Branches(prefix string) map[string]string {
	r.s.t.Helper()
	branches := map[string]string{}
	for line := range strings.Lines(r.Git("ls-remote", "--heads", "origin")) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		if strings.HasPrefix(name, prefix) {
			branches[name] = hash
		}
	}
	return branches
}

// Read returns a file as it is on the remote's main.
func (r *Repository) Read(path string) string {
	r.s.t.Helper()
	r.fetch()
	return r.Git("show", "origin/main:"+path)
}

// Changes returns the lines that a branch removes and adds, each after its - or +.
func (r *Repository) Changes(branch string) []string {
	r.s.t.Helper()
	r.fetch()
	return changedLines(r.Git("diff", "origin/main...origin/"+branch))
}

// History returns every commit on every branch of the remote, with its diff.
func (r *Repository) History() string {
	r.s.t.Helper()
	r.fetch()
	return r.Git("log", "--remotes", "--patch", "--format=fuller")
}

func changedLines(diff string) []string {
	var lines []string
	inHunk := false
	for line := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(line, "diff "):
			inHunk = false
		case strings.HasPrefix(line, "@@"):
			inHunk = true
		case inHunk && (line[0] == '-' || line[0] == '+'):
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}
