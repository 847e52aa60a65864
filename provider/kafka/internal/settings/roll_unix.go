//go:build unix

package settings

import (
	"os/exec"
	"syscall"
)

// stopWithChildren makes the command's deadline reach what it started, such as ssh.
func stopWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
