// Package service keeps a controller running: its schedule, its HTTP server, reloads, and systemd.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/cmd/topicsync/internal/failure"
	"topicsync/cmd/topicsync/internal/metrics"
	"topicsync/cmd/topicsync/internal/notify"
	"topicsync/cmd/topicsync/internal/page"
	"topicsync/cmd/topicsync/internal/server"
	"topicsync/cmd/topicsync/internal/webhook"
	"topicsync/reconcile"
)

// Options is what the command line gives the service.
type Options struct {
	Version string
	// Cluster is the only one to work on, or "" for all.
	Cluster string
	Log     *slog.Logger
	// Open reads the configuration afresh.
	Open func() (*config.Config, *controller.Controller, error)
}

// service is the part that outlasts a reload.
type service struct {
	Options
	metrics  *metrics.Metrics
	problems controller.ProblemLog
	listen   string
	site     atomic.Pointer[server.Site]
	latest   atomic.Pointer[reconcile.Report]
}

// setup is the part that a reload replaces.
type setup struct {
	cfg        *config.Config
	clusters   []string
	controller *controller.Controller
	hooks      *webhook.Receiver
	notifier   *notify.Notifier
}

// Run makes passes until ctx ends, and reloads the configuration at each SIGHUP.
func Run(ctx context.Context, options Options) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	s := &service{Options: options, metrics: metrics.New(options.Version), problems: controller.ProblemLog{Log: options.Log}}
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

	s.Log.Info("started", "version", s.Version, "repo", current.cfg.Repo.URL, "clusters", current.clusters, "schedule", current.cfg.Schedule)
	tellSystemd(daemon.SdNotifyReady)
	go feedWatchdog(ctx, func() bool { return s.site.Load().Stuck() }, s.Log)
	for {
		stop := s.start(ctx, current)
		next := s.awaitReload(ctx, hangups)
		if next == nil {
			tellSystemd(daemon.SdNotifyStopping)
			stop()
			s.Log.Info("stopped")
			return nil
		}
		stop()
		s.install(next)
		current.controller.Close()
		current = next
		s.Log.Info("reloaded", "clusters", current.clusters, "schedule", current.cfg.Schedule)
	}
}

func (s *service) prepare() (*setup, error) {
	cfg, c, err := s.Open()
	if err != nil {
		return nil, err
	}
	clusters := cfg.ClusterNames()
	if s.Cluster != "" {
		clusters = []string{s.Cluster}
	}
	return &setup{cfg, clusters, c, webhook.New(cfg.WebhookSecret(), cfg.Repo.BranchPrefix, s.Log), notify.New(cfg.NotifyURLs(), cfg.PublicURL, cfg.CacheDir, c, s.Log)}, nil
}

// install has the server and the metrics show a setup.
func (s *service) install(u *setup) {
	c, clusters := u.controller, u.clusters
	s.metrics.Configured(clusters, c.LastSyncs())
	s.site.Store(&server.Site{
		Metrics: s.metrics, Webhook: u.hooks, Latest: s.latest.Load, Stuck: c.Stuck, Token: u.cfg.HTTPToken(),
		Page: page.Page{
			Version: s.Version, Clusters: clusters, Latest: s.latest.Load, LastSyncs: c.LastSyncs, Stuck: c.Stuck,
			Recent: c.Recent, Schedule: u.cfg.Passes, Links: page.LinksOn(u.cfg.Forge.Type, u.cfg.Forge.URL+"/"+u.cfg.Forge.Repository),
		},
	})
}

// serve only warns about the default address, so that two controllers can share a host untouched.
func (s *service) serve(cfg *config.Config) (stop func(), err error) {
	if s.listen = cfg.Listen; cfg.Listen == config.ListenOff {
		return func() {}, nil
	}
	stop, err = (&server.Server{Site: s.site.Load, Log: s.Log}).Listen(cfg.Listen)
	if err != nil && cfg.ListenIsDefault {
		s.Log.Warn("not serving HTTP", "reason", err)
		return func() {}, nil
	}
	return stop, err
}

// start makes passes until stop, which waits for the one under way. Only ctx cuts that short.
func (s *service) start(ctx context.Context, u *setup) (stop func()) {
	looping, cancel := context.WithCancel(ctx)
	loop := reconcile.Loop{
		Schedule: u.cfg.Passes, Trigger: u.hooks.Trigger(), Log: s.Log,
		Pass: func(context.Context) reconcile.Report { return s.pass(ctx, u) },
	}
	var running sync.WaitGroup
	running.Go(func() { loop.Run(looping) })
	running.Go(func() { u.notifier.Run(looping) })
	return func() {
		cancel()
		running.Wait()
	}
}

func (s *service) pass(ctx context.Context, u *setup) reconcile.Report {
	started := time.Now()
	shown := s.listen != config.ListenOff
	report := u.controller.Sync(ctx, reconcile.Options{Cluster: s.Cluster, KeepDetails: shown})
	if ctx.Err() != nil {
		return report
	}
	took, sum := time.Since(started), report.Summary
	s.problems.Report(report)
	u.notifier.Note(report)
	if shown {
		u.controller.ReadRecent(ctx, s.Cluster)
	}
	s.latest.Store(&report)
	s.metrics.Observe(report, took)
	tellSystemd(fmt.Sprintf("STATUS=%d in sync, %d drifted, %d blocked, %d failed; problems: %d", sum.InSync, sum.Drifted, sum.Blocked, sum.Failed, len(report.Problems)))
	s.Log.Debug("pass finished", "commit", report.Commit, "took", took.Round(time.Millisecond), "summary", sum)
	return report
}

// awaitReload returns the setup of the next good configuration, or nil once ctx has ended.
func (s *service) awaitReload(ctx context.Context, hangups <-chan os.Signal) *setup {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-hangups:
		}
		next, err := s.prepare()
		if err == nil && next.cfg.Listen != s.listen {
			// Taking the rest alone could drop the token from an address that still needs it.
			next.controller.Close()
			err = fmt.Errorf("listen changes only at a restart. Restart topicsync, or put back %s", s.listen)
		}
		if err == nil {
			return next
		}
		if problems, listed := errors.AsType[failure.Problems](err); listed {
			for _, problem := range problems {
				s.Log.Error(problem.String())
			}
		}
		s.Log.Error("not reloaded; the old configuration stays in use", "reason", err)
		s.metrics.ReloadRefused()
	}
}
