package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/cmd/topicsync/internal/metrics"
	"topicsync/cmd/topicsync/internal/notify"
	"topicsync/cmd/topicsync/internal/page"
	"topicsync/cmd/topicsync/internal/server"
	"topicsync/cmd/topicsync/internal/webhook"
	"topicsync/reconcile"
)

// service is the part of run that outlasts a reload.
type service struct {
	*app
	metrics *metrics.Metrics
	notices controller.Notices
	listen  string
	site    atomic.Pointer[server.Site]
	latest  atomic.Pointer[reconcile.Report]
}

// setup is the part that a reload replaces.
type setup struct {
	cfg        *config.Config
	controller *controller.Controller
	hooks      *webhook.Receiver
	notifier   *notify.Notifier
}

func (s *service) prepare() (*setup, error) {
	cfg, c, err := s.open()
	if err != nil {
		return nil, err
	}
	for _, warning := range s.warnings {
		s.log.Warn(warning.String())
	}
	return &setup{cfg, c, webhook.New(cfg.WebhookSecret(), cfg.Repo.BranchPrefix, s.log), notify.New(cfg.NotifyURL(), cfg.CacheDir, c, s.log)}, nil
}

// install has the server and the metrics show a setup.
func (s *service) install(u *setup) {
	c, clusters := u.controller, s.chosenClusters(u.cfg)
	s.notices.Log = s.log
	s.metrics.Configured(clusters, c.LastSyncs())
	s.site.Store(&server.Site{
		Metrics: s.metrics, Webhook: u.hooks, Latest: s.latest.Load, Stuck: c.Stuck, Token: u.cfg.HTTPToken(),
		Page: page.Page{
			Version: buildVersion(), Clusters: clusters, Latest: s.latest.Load, LastSyncs: c.LastSyncs, Stuck: c.Stuck,
			Recent: c.Recent,
		},
	})
}

// serve only warns about the default address, so that two controllers can share a host untouched.
func (s *service) serve(cfg *config.Config) (stop func(), err error) {
	if s.listen = cfg.Listen; cfg.Listen == config.ListenOff {
		return func() {}, nil
	}
	stop, err = (&server.Server{Site: s.site.Load, Log: s.log}).Listen(cfg.Listen)
	if err != nil && cfg.ListenIsDefault {
		s.log.Warn("not serving HTTP", "reason", err)
		return func() {}, nil
	}
	return stop, err
}

// start makes passes until stop, which waits for the one under way. Only ctx cuts that short.
func (s *service) start(ctx context.Context, u *setup) (stop func()) {
	looping, cancel := context.WithCancel(ctx)
	loop := reconcile.Loop{
		Schedule: u.cfg.Passes, Trigger: u.hooks.Trigger(), Log: s.log,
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
	report := u.controller.Sync(ctx, reconcile.Options{Cluster: s.cluster})
	if ctx.Err() != nil {
		return report
	}
	took, sum := time.Since(started), report.Summary
	s.notices.Report(report)
	u.notifier.Note(report)
	u.controller.ReadRecent(ctx, s.cluster)
	s.latest.Store(&report)
	s.metrics.Observe(report, took)
	tellSystemd(fmt.Sprintf("STATUS=%d in sync, %d drifted, %d blocked, %d failed; problems: %d", sum.InSync, sum.Drifted, sum.Blocked, sum.Failed, len(report.Problems)))
	s.log.Debug("pass finished", "commit", report.Commit, "took", took.Round(time.Millisecond), "summary", sum)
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
		if problems, listed := errors.AsType[problemList](err); listed {
			for _, problem := range problems {
				s.log.Error(problem.String())
			}
		}
		s.log.Error("not reloaded; the old configuration stays in use", "reason", err)
		s.metrics.ReloadRefused()
	}
}
