// Package reconcile runs passes: fetch, parse, read, plan, record, apply, review.
package reconcile

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/internal/lease"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/internal/source"
	"topicsync/reconcile/resource"
)

// Reconciler runs passes, one at a time. It keeps only caches between them.
type Reconciler struct {
	cfg      Config
	clusters []*cluster

	running sync.Mutex
	source  source.Source
}

// cluster is a Cluster with what is kept about it between passes.
type cluster struct {
	Cluster
	store        record.Store
	leases       lease.Keeper
	reviewMemory review.Memory
	sorted       sortedDefinitions
	listing      listing
	assessed     map[resource.Key]assessed
	defaults     topicDefaults
	// first is the cluster that After names. busy is locked while a pass uses this one's provider.
	first *cluster
	busy  sync.Mutex
}

// New returns a Reconciler. It makes no connection.
func New(cfg Config) *Reconciler {
	if cfg.Clock == nil {
		cfg.Clock = systemClock{}
	}
	if cfg.Verify == nil {
		cfg.Verify = func(string) error { return nil }
	}
	if cfg.Log == nil {
		cfg.Log = slog.New(slog.DiscardHandler)
	}
	r := &Reconciler{cfg: cfg, source: source.Source{Git: cfg.Git}}
	for _, c := range cfg.Clusters {
		store := record.Store{Git: cfg.Git, Branch: cfg.BranchPrefix + "/state/" + c.Name}
		r.clusters = append(r.clusters, &cluster{Cluster: c, assessed: map[resource.Key]assessed{}, store: store, leases: lease.Keeper{Holder: cfg.Holder, Clock: cfg.Clock}})
		r.source.Clusters = append(r.source.Clusters, manifest.Cluster{Name: c.Name, Broker: c.Broker, Path: c.Path, Layout: c.Layout})
	}
	for _, c := range r.clusters {
		if i := slices.IndexFunc(r.clusters, func(other *cluster) bool { return other.Name == c.After.Cluster }); i >= 0 && !r.clusters[i].follows(c) {
			c.first = r.clusters[i]
		}
	}
	slices.SortStableFunc(r.clusters, func(a, b *cluster) int { return a.depth() - b.depth() })
	return r
}

func (c *cluster) follows(other *cluster) bool {
	return c == other || c.first != nil && c.first.follows(other)
}

func (c *cluster) depth() int {
	if c.first == nil {
		return 0
	}
	return 1 + c.first.depth()
}

// Plan reports what a pass would do. It writes to no broker, remote or forge.
func (r *Reconciler) Plan(ctx context.Context, opts Options) Report {
	if report, ok := r.checkRestore(ctx, opts); !ok {
		return report
	}
	return r.run(ctx, opts, false)
}

// Sync runs one pass. When ctx ends it stops writing, and records what it has done.
func (r *Reconciler) Sync(ctx context.Context, opts Options) Report {
	opts.Ref, opts.Dir, opts.AskBroker = "", "", false
	if report, ok := r.checkRestore(ctx, opts); !ok {
		return report
	}
	return r.run(ctx, opts, true)
}

// run passes over each cluster, and again over those on which another controller got in the way.
func (r *Reconciler) run(ctx context.Context, opts Options, write bool) Report {
	r.running.Lock()
	defer r.running.Unlock()
	if opts.Ref != "" || opts.Dir != "" {
		ctx = provider.WithUnmerged(ctx)
	}
	report := newReport()
	remaining, err := r.choose(opts.Cluster, opts.Rebind)
	if err != nil {
		report.fail("%v", err)
		return report
	}

	const quickRetries, pause = 2, time.Second
	start := r.cfg.Clock.Now()
	report.ReadAt = start.UTC().Truncate(time.Second)
	var snap *snapshot
	var told *feedback
	earlier := map[*cluster]planned{}
	for attempt := 0; len(remaining) > 0; attempt++ {
		snap, err = r.snapshot(ctx, opts)
		if r.addSource(&report, remaining, snap, err); snap == nil {
			break
		}
		if write && err == nil && told == nil {
			told = r.beginFeedback(ctx, snap.commit, remaining)
		}
		waited := r.cfg.Clock.Now().Sub(start)
		patient := attempt < quickRetries || write && opts.WaitForLease && waited <= lease.Length+2*pause
		passes := r.passOver(ctx, remaining, snap, opts, write)
		remaining = nil
		for _, p := range passes {
			earlier[p.cluster] = p.result.planned.after(earlier[p.cluster])
			if patient && ctx.Err() == nil && p.worthRepeating(ctx, p.result) {
				remaining = append(remaining, p.cluster)
			} else {
				p.addTo(&report, p.result)
			}
		}
		if len(remaining) > 0 && attempt > 0 {
			_ = r.cfg.Clock.Sleep(ctx, pause) // if ctx has ended, the next attempt reports that
		}
	}
	told.conclude(ctx, snap, opts, &report)
	report.finish()
	return report
}

// finished is a pass and its result.
type finished struct {
	*pass
	result result
}

func (r *Reconciler) passOver(ctx context.Context, clusters []*cluster, snap *snapshot, opts Options, write bool) []finished {
	var group sync.WaitGroup
	passes := make([]finished, len(clusters))
	for i, c := range clusters {
		f := &passes[i]
		if r.cfg.Serial || len(clusters) == 1 {
			f.pass, f.result = c.passOver(ctx, &r.cfg, snap, opts, write)
			continue
		}
		c.busy.Lock() // before those that follow it start
		group.Go(func() {
			defer c.busy.Unlock()
			defer func() { // in a goroutine of its own, a panic would end the process
				if cause := recover(); cause != nil {
					f.pass, _ = c.begin(&r.cfg, snap, opts, false)
					f.result.err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
				}
			}()
			f.pass, f.result = c.passOver(ctx, &r.cfg, snap, opts, write)
		})
	}
	group.Wait()
	return passes
}

// choose returns the cluster of that name, or all of them. Any other name given must exist too.
func (r *Reconciler) choose(name string, others ...string) ([]*cluster, error) {
	var names []string
	for _, c := range r.clusters {
		names = append(names, c.Name)
	}
	for _, given := range append(others, name) {
		if given != "" && !slices.Contains(names, given) {
			return nil, fmt.Errorf("no cluster is named %q. The configuration has: %s", given, strings.Join(names, ", "))
		}
	}
	if i := slices.Index(names, name); i >= 0 {
		return r.clusters[i : i+1], nil
	}
	return r.clusters, nil
}
