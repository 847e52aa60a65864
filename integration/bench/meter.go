package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"topicsync/integration/internal/servers"
)

// A child's peak memory starts from its parent's. So a measured program is
// started by the meter, a fresh copy of this one that does nothing else.
const meterRole = "meter"

// usage is what a process took, from its start to its exit.
type usage struct {
	Time     time.Duration
	Peak     int64 // resident bytes
	ExitCode int
}

// runMeter runs args[1:], and writes its usage to the file args[0].
func runMeter(args []string) error {
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Process.Signal(<-signals) }() // fails only once it has exited
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return err
	}
	used := usage{Time: time.Since(started), Peak: cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss, ExitCode: cmd.ProcessState.ExitCode()}
	if runtime.GOOS != "darwin" {
		used.Peak *= 1024
	}
	text, err := json.Marshal(used)
	return errors.Join(err, os.WriteFile(args[0], text, 0o644))
}

// metered is a program that runs under the meter.
type metered struct {
	*servers.Process
	report string
}

func (b *bench) start(ctx context.Context, stdout, stderr io.Writer, command ...string) (metered, error) {
	self, err := os.Executable()
	if err != nil {
		return metered{}, err
	}
	dir, err := os.MkdirTemp(b.dir, "meter-")
	if err != nil {
		return metered{}, err
	}
	report := filepath.Join(dir, "usage.json")
	cmd := exec.CommandContext(ctx, self, append([]string{meterRole, report}, command...)...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	process, err := servers.Spawn(cmd)
	return metered{process, report}, err
}

func (m metered) usage() (used usage, err error) {
	if err := m.Wait(); err != nil {
		return used, err
	}
	text, err := os.ReadFile(m.report)
	if err != nil {
		return used, err
	}
	return used, json.Unmarshal(text, &used)
}

// execute runs a program to its end, and returns what it printed to stdout.
func (b *bench) execute(ctx context.Context, command ...string) (usage, string, error) {
	var stdout, stderr bytes.Buffer
	m, err := b.start(ctx, &stdout, &stderr, command...)
	if err != nil {
		return usage{}, "", err
	}
	used, err := m.usage()
	if err == nil && used.ExitCode != 0 {
		err = fmt.Errorf("exit status %d", used.ExitCode)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", filepath.Base(command[0]), err, tail(stderr.String()), tail(stdout.String()))
	}
	return used, stdout.String(), err
}

func tail(text string) string { return text[max(0, len(text)-2000):] }
