package scenario

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"go.yaml.in/yaml/v4"

	"topicsync/integration/internal/servers"
)

// StockHooks has Gitea run all of its hooks on every push. That is slow, but
// without it Gitea enforces neither branch protection nor a collaborator's rights.
func StockHooks(s *Scenario) { s.ID += servers.StockHooks }

// GrantBot sets topicsync's right to the repository: read or write. It needs StockHooks.
func (s *Scenario) GrantBot(permission string) {
	s.t.Helper()
	s.Must(s.callForge(http.MethodPut, "/collaborators/"+s.Gitea.Bot.Name, map[string]any{"permission": permission}, nil))
}

// Twin returns the same set-up as on a second machine, with a cache of its own.
func (s *Scenario) Twin() *Scenario {
	s.t.Helper()
	twin := *s
	twin.dir, twin.config, twin.env = s.t.TempDir(), nil, slices.Clone(s.env)
	text, err := yaml.Marshal(s.config)
	s.Must(errors.Join(err, yaml.Unmarshal(text, &twin.config)))
	twin.CacheDir = filepath.Join(twin.dir, "cache")
	twin.Configure("cacheDir", twin.CacheDir)
	return &twin
}

// A Job is a command in the background.
type Job struct {
	s      *Scenario
	cmd    *exec.Cmd
	output strings.Builder
}

// Start starts topicsync and returns at once. A failed test shows what it printed.
func (s *Scenario) Start(args ...string) *Job {
	s.t.Helper()
	_, err := binary() // the build is not part of the command's time
	s.Must(err)
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	j := &Job{s: s, cmd: s.command(ctx, args...)}
	j.cmd.Stdout, j.cmd.Stderr = &j.output, &j.output
	// A hang must not pass for a Kill. This also shows where it hangs.
	j.cmd.Cancel = func() error { return j.cmd.Process.Signal(syscall.SIGQUIT) }
	j.cmd.WaitDelay = 5 * time.Second
	s.Must(j.cmd.Start())
	return j
}

// Kill sends SIGKILL, from any goroutine.
func (j *Job) Kill() { _ = j.cmd.Process.Kill() }

// Killed is the exit code of a Job that Kill ended.
const Killed = -1

// Wait returns the exit code.
func (j *Job) Wait() int {
	j.s.t.Helper()
	_ = j.cmd.Wait() // the state says it all
	j.s.t.Logf("topicsync %s: %v\n%s", j.cmd.Args[1], j.cmd.ProcessState, &j.output)
	return j.cmd.ProcessState.ExitCode()
}

// Output returns what the job printed, once Wait has returned.
func (j *Job) Output() string { return j.output.String() }

// SmallDisk is the disk under a scenario's cache.
type SmallDisk struct {
	s       *Scenario
	mounted bool
}

// SmallDisk moves the cache to an empty tmpfs, where this user may mount one.
// Elsewhere, a limit on the size of files stands in for a full disk.
func (s *Scenario) SmallDisk() *SmallDisk {
	s.t.Helper()
	s.Must(os.MkdirAll(s.CacheDir, 0o700))
	d := &SmallDisk{s: s, mounted: exec.Command("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", s.CacheDir).Run() == nil}
	s.t.Logf("the cache is on a tmpfs: %t", d.mounted)
	if d.mounted {
		s.t.Cleanup(func() { s.Must(exec.Command("umount", s.CacheDir).Run()) })
	}
	return d
}

func (d *SmallDisk) filler() string { return filepath.Join(d.s.CacheDir, "filler") }

// Fill leaves no room for the commands that follow.
func (d *SmallDisk) Fill() {
	d.s.t.Helper()
	if !d.mounted {
		d.s.launcher = []string{"/bin/sh", "-c", `ulimit -f 0 && exec "$@"`, "sh"}
	} else if err := os.WriteFile(d.filler(), make([]byte, 3<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.s.t.Fatalf("filling the disk gave %v", err)
	}
}

// FillUnder is Fill for a job that is running too. With neither a tmpfs nor
// prlimit, as on macOS, the cache's folders become read-only.
func (d *SmallDisk) FillUnder(job *Job) {
	d.s.t.Helper()
	d.Fill()
	if !d.mounted && exec.Command("prlimit", "--fsize=0", "--pid", strconv.Itoa(job.cmd.Process.Pid)).Run() != nil {
		d.s.t.Cleanup(d.Free)
		d.chmodFolders(0o500)
	}
}

func (d *SmallDisk) chmodFolders(mode fs.FileMode) {
	d.s.t.Helper()
	d.s.Must(filepath.WalkDir(d.s.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, mode)
	}))
}

// Free undoes Fill and FillUnder.
func (d *SmallDisk) Free() {
	d.s.t.Helper()
	d.s.launcher = nil
	d.chmodFolders(0o700)
	d.s.Must(os.RemoveAll(d.filler()))
}
