package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/cmd/topicsync/internal/server"
	"topicsync/cmd/topicsync/internal/webhook"
	"topicsync/reconcile"
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Run the controller: a pass at start, then on the schedule",
		Long:  "Run the controller: a pass at start, then on the schedule and on webhooks.\nSIGTERM or Ctrl-C lets the pass record what it did, and exits 0.",
		Args:  atMost(0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context()) },
	}
}

func (a *app) run(ctx context.Context) error {
	cfg, c, err := a.open()
	if err != nil {
		return err
	}
	defer c.Close()
	for _, warning := range a.warnings {
		a.log.Warn(warning.String())
	}
	hooks := webhook.New(cfg.WebhookSecret(), cfg.Repo.BranchPrefix, a.log)
	status := server.Server{Webhook: hooks}
	stop, err := a.serve(&status, cfg)
	if err != nil {
		return err
	}
	defer stop()

	a.log.Info("started", "version", buildVersion(), "repo", cfg.Repo.URL, "clusters", a.chosenClusters(cfg), "schedule", cfg.Schedule)
	notices := controller.Notices{Log: a.log}
	pass := func(ctx context.Context) reconcile.Report {
		started := time.Now()
		report := c.Sync(ctx, reconcile.Options{Cluster: a.cluster})
		if ctx.Err() == nil {
			notices.Report(report)
			status.Publish(report)
			a.log.Debug("pass finished", "commit", report.Commit, "took", time.Since(started).Round(time.Millisecond), "summary", report.Summary)
		}
		return report
	}
	reconcile.Loop{Schedule: cfg.Passes, Pass: pass, Trigger: hooks.Trigger(), Log: a.log}.Run(ctx)
	a.log.Info("stopped")
	return nil
}

// serve only warns about the default address, so that two controllers can share a host untouched.
func (a *app) serve(status *server.Server, cfg *config.Config) (stop func(), err error) {
	if cfg.Listen == config.ListenOff {
		return func() {}, nil
	}
	stop, err = status.Listen(cfg.Listen, a.log)
	if err != nil && cfg.ListenIsDefault {
		a.log.Warn("not serving HTTP", "reason", err)
		return func() {}, nil
	}
	return stop, err
}
