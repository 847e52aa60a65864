// Command topicsync keeps brokers' topics in step with a Git repository, and
// opens pull requests that record changes made by hand.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the pass record what it did; a second ends the process at once.
	context.AfterFunc(ctx, stop)
	app := &app{stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(app.execute(ctx, os.Args[1:]))
}
