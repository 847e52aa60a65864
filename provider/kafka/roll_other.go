//go:build !unix

package kafka

import "os/exec"

// stopWithChildren leaves the default, which stops the command alone.
func stopWithChildren(*exec.Cmd) {}
