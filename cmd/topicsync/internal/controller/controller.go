// Package controller wires a configuration to the reconciler, and adds what
// belongs to this machine: the lock, the lease's holder and the time of the last sync.
package controller

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/gitsource"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// Controller runs passes for one configuration. What it returns has its secrets hidden.
type Controller struct {
	reconciler *reconcile.Reconciler
	clusters   []reconcile.Cluster
	cache      cacheDir
	mirror     *gitsource.Mirror
	progress   *progress
	recent     recent
	secrets    *redact.Secrets
	log        *slog.Logger
}

// Open connects to nothing yet, so it succeeds while Git or a broker is down.
func Open(cfg *config.Config, secrets *redact.Secrets, log *slog.Logger) (*Controller, error) {
	c := &Controller{cache: cacheDir(cfg.CacheDir), progress: newProgress(cfg), secrets: secrets, log: log}
	holder, err := c.cache.holder()
	if err != nil {
		return nil, err
	}
	mirror, reviews, err := openRepository(cfg, secrets, log)
	if err != nil {
		return nil, err
	}
	c.mirror = mirror
	for _, name := range cfg.ClusterNames() {
		cluster, err := openCluster(cfg, name, log)
		if err != nil {
			c.Close()
			return nil, fmt.Errorf("cluster %s: %w", name, err)
		}
		cluster.Notebook = c.cache.file("sightings-" + name + ".json")
		c.clusters = append(c.clusters, cluster)
	}
	c.reconciler = reconcile.New(reconcile.Config{
		Git: mirror, Verify: verifier(cfg, mirror), Forge: reviews, Clusters: c.clusters, Holder: holder, Clock: c.progress, Log: log,
		BranchPrefix: cfg.Repo.BranchPrefix, MaxOpen: cfg.Drift.MaxOpen, GroupFrom: cfg.Drift.GroupFrom, ProposeAfter: cfg.Drift.ProposeAfter,
		Feedback: c.feedback(cfg, reviews),
	})
	return c, nil
}

// Close releases the connections.
func (c *Controller) Close() {
	for _, cluster := range c.clusters {
		cluster.Provider.Close()
	}
	c.mirror.Close()
}

// Sync makes one writing pass, once any other from the same cache has finished.
func (c *Controller) Sync(ctx context.Context, options reconcile.Options) reconcile.Report {
	unlock, err := c.cache.lock(ctx, func() { c.log.Info("waiting for another pass to finish", "cacheDir", string(c.cache)) })
	if err != nil {
		problem := resource.Problem{Severity: resource.Error, Message: err.Error()}
		return reconcile.Report{Version: reconcile.ReportVersion, Problems: []resource.Problem{problem}, Interrupted: true}
	}
	defer unlock()
	defer c.progress.begin()()
	report := c.reconciler.Sync(ctx, options)
	if ctx.Err() == nil {
		if err := c.cache.stamp(report, time.Now()); err != nil {
			c.log.Warn("cannot note the time of this sync", "error", err)
		}
	}
	return c.forShowing(report)
}

// Plan says what a pass would do, and waits for no other.
func (c *Controller) Plan(ctx context.Context, options reconcile.Options) reconcile.Report {
	return c.forShowing(c.reconciler.Plan(ctx, options))
}

// LastSyncs returns when a pass from this cache last got to its end, by cluster.
func (c *Controller) LastSyncs() map[string]time.Time { return c.cache.lastSyncs() }

// Search returns what changed, newest first.
func (c *Controller) Search(ctx context.Context, search reconcile.Search) ([]reconcile.Event, []resource.Problem) {
	events, problems := c.reconciler.Search(ctx, search)
	c.hideIn(problems)
	return events, problems
}

// Access returns who can do what, now or at some time.
func (c *Controller) Access(ctx context.Context, cluster, name string, at time.Time) reconcile.Access {
	answer := c.reconciler.Access(ctx, cluster, name, at)
	c.hideIn(answer.Problems)
	return answer
}

// Teams returns those on the tracked branch.
func (c *Controller) Teams(ctx context.Context) ([]*resource.Team, error) {
	return c.reconciler.Teams(ctx)
}

// Notified returns what each cluster's record says that people have been told.
func (c *Controller) Notified() (map[string][]string, error) { return c.reconciler.Notified() }

// KeepNotified replaces that for one cluster.
func (c *Controller) KeepNotified(ctx context.Context, cluster string, ids []string) error {
	return c.reconciler.KeepNotified(ctx, cluster, ids)
}

// Pause holds writes. It does not wait for the lock, which a pass that is to be stopped would have.
func (c *Controller) Pause(ctx context.Context, request reconcile.Pause) reconcile.Paused {
	request.Reason = c.secrets.Hide(request.Reason)
	result := c.reconciler.Pause(ctx, request)
	c.hideIn(result.Problems)
	return result
}

// Resume lifts pauses.
func (c *Controller) Resume(ctx context.Context, request reconcile.Pause) reconcile.Paused {
	result := c.reconciler.Resume(ctx, request)
	c.hideIn(result.Problems)
	return result
}

// Unused returns the topics with no write for some time and no active reader.
func (c *Controller) Unused(ctx context.Context, cluster string, idle time.Duration) ([]reconcile.UnusedTopic, []resource.Problem) {
	topics, problems := c.reconciler.Unused(ctx, cluster, idle)
	c.hideIn(problems)
	return topics, problems
}

// Export returns a cluster's resources as definition files, by their paths in the repository.
func (c *Controller) Export(ctx context.Context, cluster string, profiles bool) (map[string][]byte, []resource.Problem, error) {
	export := c.reconciler.Export
	if profiles {
		export = c.reconciler.ExportWithProfiles
	}
	files, problems, err := export(ctx, cluster)
	c.hideIn(problems)
	return files, problems, err
}

// forShowing adds the last syncs, and hides secrets. It hides them in messages only: a
// short password that also spells part of a name or a number must not falsify it.
func (c *Controller) forShowing(report reconcile.Report) reconcile.Report {
	synced, contacts := c.cache.lastSyncs(), readJSON[contact](c.cache, contactFile)
	for i := range report.Clusters {
		cluster := &report.Clusters[i]
		cluster.LastSync, cluster.Error = synced[cluster.Name], c.secrets.Hide(cluster.Error)
		cluster.SyncedCommit = contacts[cluster.Name].Commit
		if cluster.Error != "" {
			cluster.FailingSince = contacts[cluster.Name].FailingSince
		}
	}
	for i := range report.Resources {
		if res := &report.Resources[i]; res.Message != "" {
			res.Message = c.secrets.Hide(res.Message)
		}
	}
	c.hideIn(report.Problems)
	return report
}

func (c *Controller) hideIn(problems []resource.Problem) {
	for i := range problems {
		problems[i].Message = c.secrets.Hide(problems[i].Message)
	}
}
