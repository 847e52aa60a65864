//go:build !unix

package settings

import "os/exec"

// stopWithChildren leaves the default, which stops the command alone.
func stopWithChildren(*exec.Cmd) {}
