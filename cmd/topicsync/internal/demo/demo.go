// Package demo is a tour of the main job. The controller is the real one; the
// broker is built in, and the repository is a scratch one with no forge.
package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
)

// Tour says how to run the demo.
type Tour struct {
	Printer render.Printer
	// Keep leaves the controller running after the tour, until the context ends.
	Keep bool
	// TourLog takes the controller's log during the tour, and KeepLog afterwards.
	TourLog, KeepLog *slog.Logger
}

// tourRun is everything that the tour runs on.
type tourRun struct {
	Tour
	broker     *broker
	checkout   checkout
	config     *config.Config
	secrets    redact.Secrets
	controller *controller.Controller
	// branch is the drift branch, once there is one.
	branch string
}

const configuration = `repo:
  url: topics.git
  path: topics
schedule: "@every 2s"
cacheDir: cache
listen: "off"
clusters:
  ` + clusterName + `:
    kafka:
      brokers: [%s]
`

// Run takes the tour, fails if a step did not really happen, and leaves nothing behind.
func (t Tour) Run(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "topicsync-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	s := &tourRun{Tour: t}
	if s.broker, err = startBroker(); err != nil {
		return err
	}
	defer s.broker.stop()
	if err := s.setUp(ctx, folder); err != nil {
		return err
	}
	if err := s.tour(ctx); ctx.Err() != nil {
		return errors.New("the demo was stopped")
	} else if err != nil {
		return err
	}
	if t.Keep {
		return s.keep(ctx)
	}
	s.say("\nTo try it yourself:  %s demo --keep\nFor your own cluster: %[1]s init", program())
	return nil
}

func (s *tourRun) setUp(ctx context.Context, folder string) (err error) {
	if folder, err = filepath.Abs(folder); err != nil {
		return err
	}
	if s.checkout, err = newCheckout(ctx, folder); err != nil {
		return err
	}
	file := filepath.Join(folder, config.DefaultName)
	if err := os.WriteFile(file, fmt.Appendf(nil, configuration, s.broker.cluster.ListenAddrs()[0]), 0o600); err != nil {
		return err
	}
	cfg, problems := config.Load(file, &s.secrets)
	if cfg == nil {
		return fmt.Errorf("the demo's configuration is invalid: %v", problems)
	}
	s.config = cfg
	return nil
}

const tryItYourself = `
The controller is still running, with a pass every 2 seconds. In another terminal:

  export TOPICSYNC_CONFIG=%[2]s
  cd %[3]s

Change a topic by hand, and look at the drift:

  %[1]s demo set orders retention.ms=90d
  sleep 3; %[1]s status
  git fetch --prune && git diff main origin/%[4]s

Accept it:

  git merge origin/%[4]s && git push

Or edit topics/orders.yaml, and:

  %[1]s plan --dir .
  git commit -am "Change orders" && git push
  sleep 3; %[1]s history orders

Kafka's own tools can reach the broker at %[5]s. Ctrl-C here stops it and removes everything.
`

func (s *tourRun) keep(ctx context.Context) error {
	c, err := controller.Open(s.config, &s.secrets, s.KeepLog)
	if err != nil {
		return err
	}
	defer c.Close()
	s.say(tryItYourself, program(), shellWord(s.config.File), shellWord(s.checkout.dir), s.branch, s.broker.cluster.ListenAddrs()[0])
	problems := controller.ProblemLog{Log: s.KeepLog}
	reconcile.Loop{Schedule: s.config.Passes, Log: s.KeepLog, Pass: func(ctx context.Context) reconcile.Report {
		report := c.Sync(ctx, reconcile.Options{})
		if ctx.Err() == nil {
			problems.Report(report)
		}
		return report
	}}.Run(ctx)
	return nil
}

func (s *tourRun) tour(ctx context.Context) (err error) {
	if s.controller, err = controller.Open(s.config, &s.secrets, s.TourLog); err != nil {
		return err
	}
	defer s.controller.Close()
	started := time.Now()
	s.say("A tour of topicsync, on a built-in Kafka-protocol broker and a scratch Git repository.")
	for i, step := range steps {
		s.say("\n%d. %s\n", i+1, step.title)
		if err := step.take(s, ctx); err != nil {
			return fmt.Errorf("step %d of the demo failed: %w", i+1, err)
		}
	}
	s.say("\nEvery step was checked on the broker and in Git, in %.1f seconds.", time.Since(started).Seconds())
	return nil
}

func (s *tourRun) say(format string, args ...any) { fmt.Fprintf(s.Printer.Out, format+"\n", args...) }

// show indents what a step has to show.
func (s *tourRun) show(text string) {
	for line := range strings.Lines(text) {
		s.say("%s", strings.TrimRight("   "+line, " \n"))
	}
}

// program is this binary as a shell in any folder would find it.
func program() string {
	if filepath.Base(os.Args[0]) == os.Args[0] {
		return shellWord(os.Args[0])
	}
	if absolute, err := filepath.Abs(os.Args[0]); err == nil {
		return shellWord(absolute)
	}
	return "topicsync"
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
