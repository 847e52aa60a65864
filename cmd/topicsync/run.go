package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/metrics"
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Run the controller: a pass at start, then on the schedule",
		Long: "Run the controller: a pass at start, then on the schedule and on webhooks.\n" +
			"SIGHUP reloads the configuration. SIGTERM or Ctrl-C lets the pass record what it did, and exits 0.",
		Args: atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context()) },
	}
}

func (a *app) run(ctx context.Context) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	s := &service{app: a, metrics: metrics.New(buildVersion())}
	current, err := s.prepare()
	if err != nil {
		return err
	}
	defer func() { current.controller.Close() }()
	s.install(current)
	stopServing, err := s.serve(current.cfg)
	if err != nil {
		return err
	}
	defer stopServing()

	a.log.Info("started", "version", buildVersion(), "repo", current.cfg.Repo.URL, "clusters", a.chosenClusters(current.cfg), "schedule", current.cfg.Schedule)
	tellSystemd(daemon.SdNotifyReady)
	go feedWatchdog(ctx, func() bool { return s.site.Load().Stuck() }, a.log)
	for {
		stop := s.start(ctx, current)
		next := s.awaitReload(ctx, hangups)
		if next == nil {
			tellSystemd(daemon.SdNotifyStopping)
			stop()
			a.log.Info("stopped")
			return nil
		}
		stop()
		s.install(next)
		current.controller.Close()
		current = next
		a.log.Info("reloaded", "clusters", a.chosenClusters(current.cfg), "schedule", current.cfg.Schedule)
	}
}
