package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// patience bounds every wait for a server. It only ends a hang, and so outlasts a machine that stalls.
const patience = 10 * time.Minute

// tether runs its arguments beside a watcher that kills the process group once
// descriptor 3 closes. Only the parent holds the pipe's other end, so that
// happens however the parent dies, on macOS as on Linux.
const tether = `(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-`

// A Process is a child that cannot outlive this process.
type Process struct {
	cmd    *exec.Cmd
	leash  *os.File
	exited chan struct{}
	err    error // set before exited is closed
}

// Spawn starts cmd in a process group of its own, which is killed when cmd
// exits or this process dies. It rewrites cmd to do so.
func Spawn(cmd *exec.Cmd) (*Process, error) {
	collar, leash, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer collar.Close()

	cmd.Args = append([]string{"sh", "-c", tether, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	cmd.ExtraFiles = []*os.File{collar}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Start(); err != nil {
		leash.Close()
		return nil, err
	}
	p := &Process{cmd: cmd, leash: leash, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		leash.Close()
		close(p.exited)
	}()
	return p, nil
}

// Wait waits for the process to exit, and returns what exec.Cmd.Wait does.
func (p *Process) Wait() error {
	<-p.exited
	return p.err
}

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Terminate sends SIGTERM and waits. It fails if the process has to be killed;
// Wait tells how it exited.
func (p *Process) Terminate() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(patience):
		p.Kill()
		return fmt.Errorf("still running %s after SIGTERM", patience)
	}
}

// Kill ends the process and its children with SIGKILL, and waits.
func (p *Process) Kill() {
	p.leash.Close()
	<-p.exited
}

// output runs cmd to its end and returns all that it printed.
func output(cmd *exec.Cmd) (string, error) {
	name := filepath.Base(cmd.Path)
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	p, err := Spawn(cmd)
	if err != nil {
		return "", err
	}
	if err := p.Wait(); err != nil {
		return out.String(), fmt.Errorf("%s: %w\n%s", name, err, tail(out.String()))
	}
	return out.String(), nil
}

// A daemon is a server process that can be stopped and started again.
type daemon struct {
	name    string
	log     string // receives both output streams, across restarts
	command func() *exec.Cmd
	ready   func(ctx context.Context) bool
	process *Process
}

// start launches the daemon, unless it is running, and waits until it is ready.
func (d *daemon) start(ctx context.Context) error {
	if d.process == nil || !d.process.Running() {
		if err := d.launch(); err != nil {
			return fmt.Errorf("starting %s: %w", d.name, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !d.ready(ctx) {
		select {
		case <-d.process.exited:
			return fmt.Errorf("%s exited while starting:\n%s", d.name, d.logTail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w\n%s", d.name, ctx.Err(), d.logTail())
		case <-time.After(250 * time.Millisecond):
		}
	}
	return nil
}

func (d *daemon) launch() error {
	log, err := os.OpenFile(d.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := d.command()
	cmd.Stdout, cmd.Stderr = log, log
	d.process, err = Spawn(cmd)
	return err
}

func (d *daemon) stop() error {
	if d.process == nil {
		return nil
	}
	if err := d.process.Terminate(); err != nil {
		return fmt.Errorf("%s: %w\n%s", d.name, err, d.logTail())
	}
	return nil
}

func (d *daemon) kill() {
	if d.process != nil {
		d.process.Kill()
	}
}

func (d *daemon) logTail() string {
	log, err := os.ReadFile(d.log)
	if err != nil {
		return err.Error()
	}
	return tail(string(log))
}

func tail(text string) string {
	const limit = 4000
	return text[max(0, len(text)-limit):]
}

// Hangup sends the process SIGHUP.
func (p *Process) Hangup() error { return p.cmd.Process.Signal(syscall.SIGHUP) }
