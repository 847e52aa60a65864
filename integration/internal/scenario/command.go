package scenario

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"

	"topicsync/integration/internal/servers"
)

// Output is what one command printed and did.
type Output struct {
	ExitCode int
	Stdout   string
	Stderr   string
	Writes   Writes
}

func (s *Scenario) command(ctx context.Context, args ...string) *exec.Cmd {
	s.t.Helper()
	path, err := binary()
	s.Must(err)
	words := slices.Concat(s.launcher, []string{path}, args, []string{"--config", s.configFile()})
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = s.dir
	cmd.Env = append(environment(), s.env...)
	return cmd
}

// Exec runs topicsync with the scenario's configuration, whatever comes of it.
// A failed test shows all that it printed.
func (s *Scenario) Exec(args ...string) Output {
	s.t.Helper()
	_, err := binary() // the build is not part of the command's time
	s.Must(err)
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()

	var stdout, stderr strings.Builder
	cmd := s.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	writes := s.Watch(func() { err = cmd.Run() })
	if args[0] != "sync" { // no other command may set any status
		writes.Forge = append(writes.Forge, writes.FirstStatuses...)
	}
	s.t.Logf("topicsync %s: %v; writes %+v\n%s%s", strings.Join(args, " "), cmd.ProcessState, writes, &stderr, &stdout)
	s.printed.add(stdout.String() + stderr.String())
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		s.t.Fatalf("topicsync %s did not finish: %v", args[0], err)
	}
	return Output{ExitCode: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String(), Writes: writes}
}

// Report runs a command with --output json, and ends the test unless it exits
// with exitCode and prints one report.
func (s *Scenario) Report(exitCode int, args ...string) *Report {
	s.t.Helper()
	r := &Report{Output: s.Exec(slices.Concat(args, []string{"--output", "json"})...), t: s.t}
	if r.ExitCode != exitCode {
		s.t.Fatalf("topicsync %s exited %d, want %d", strings.Join(args, " "), r.ExitCode, exitCode)
	}
	if err := json.Unmarshal([]byte(r.Stdout), r); err != nil || r.Version != 1 {
		s.t.Fatalf("topicsync %s printed no version 1 report: %v", args[0], err)
	}
	return r
}

// Sync runs a pass that must succeed.
func (s *Scenario) Sync(flags ...string) *Report {
	s.t.Helper()
	return s.Report(0, append([]string{"sync"}, flags...)...)
}

// SyncFailing runs a pass that must find something invalid, blocked or failed.
func (s *Scenario) SyncFailing(flags ...string) *Report {
	s.t.Helper()
	return s.Report(1, append([]string{"sync"}, flags...)...)
}

// Deploy commits new definitions and runs the pass that creates them. Its
// writes must be seen, or a later check for none would prove nothing.
func (s *Scenario) Deploy(files ...File) {
	s.t.Helper()
	s.Repo.Commit(files...)
	r := s.Sync()
	if r.Summary.Add != len(files) || len(r.Writes.Broker) == 0 || len(r.Writes.Git) == 0 {
		s.t.Fatalf("deploying %d definitions gave %+v and writes %+v", len(files), r.Summary, r.Writes)
	}
}

// A Controller is topicsync run, in the background.
type Controller struct {
	Address string // where it serves HTTP

	s       *Scenario
	process *servers.Process
}

// Run starts topicsync run with a pass every second. A failed test shows its log.
func (s *Scenario) Run(flags ...string) *Controller {
	s.t.Helper()
	return s.RunOn("@every 1s", flags...)
}

// RunOn is Run with another schedule.
func (s *Scenario) RunOn(schedule string, flags ...string) *Controller {
	s.t.Helper()
	s.Configure("schedule", schedule)
	address, err := servers.FreeAddress()
	s.Must(err)
	s.Configure("listen", address)
	log, err := os.CreateTemp(s.dir, "run-*.log")
	s.Must(err)
	defer log.Close()

	cmd := s.command(context.Background(), append([]string{"run"}, flags...)...)
	cmd.Stdout, cmd.Stderr = log, log
	process, err := servers.Spawn(cmd)
	s.Must(err)
	s.t.Cleanup(func() {
		process.Kill()
		text, err := os.ReadFile(log.Name())
		s.Must(err)
		s.t.Logf("topicsync run:\n%s", text)
	})
	return &Controller{Address: address, s: s, process: process}
}

// Await is Scenario.Await, but ends the test at once if the controller exits.
func (c *Controller) Await(what string, done func() bool) {
	c.s.t.Helper()
	c.s.Await(what, func() bool {
		c.expectRunning()
		return done()
	})
}

// Stop sends SIGTERM, and ends the test unless the controller then exits 0.
func (c *Controller) Stop() {
	c.s.t.Helper()
	c.expectRunning()
	c.s.Must(c.process.Terminate())
	if err := c.process.Wait(); err != nil {
		c.s.t.Fatalf("after SIGTERM, topicsync run ended with %v", err)
	}
}

// Kill ends the controller with SIGKILL.
func (c *Controller) Kill() {
	c.s.t.Helper()
	c.expectRunning()
	c.process.Kill()
}

// Hangup sends SIGHUP.
func (c *Controller) Hangup() {
	c.s.t.Helper()
	c.expectRunning()
	c.s.Must(c.process.Hangup())
}

func (c *Controller) expectRunning() {
	c.s.t.Helper()
	if !c.process.Running() {
		c.s.t.Fatalf("topicsync run ended by itself: %v", c.process.Wait())
	}
}
