// Package reconcile runs passes: fetch, parse, read, plan, record, apply, review.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Reconciler runs passes, one at a time. It keeps only caches between them.
type Reconciler struct {
	cfg      Config
	clusters []*cluster

	running sync.Mutex
	source  source
}

// cluster is a Cluster with what is kept about it between passes.
type cluster struct {
	Cluster
	store   record.Store
	reviews review.Memory
	roster  roster
	listing listing
	// leaseSeen is when we first saw another holder's lease at the record's commit leaseTip.
	leaseTip  string
	leaseSeen time.Time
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
	r := &Reconciler{cfg: cfg, source: source{git: cfg.Git}}
	for _, c := range cfg.Clusters {
		store := record.Store{Git: cfg.Git, Branch: cfg.BranchPrefix + "/state/" + c.Name}
		r.clusters = append(r.clusters, &cluster{Cluster: c, store: store})
		r.source.clusters = append(r.source.clusters, manifest.Cluster{Name: c.Name, Broker: c.Broker, Path: c.Path})
	}
	return r
}

// Plan reports what a pass would do. It writes to no broker, remote or forge.
func (r *Reconciler) Plan(ctx context.Context, opts Options) Report {
	return r.run(ctx, opts, false)
}

// Sync runs one pass. When ctx ends it stops writing, and records what it has done.
func (r *Reconciler) Sync(ctx context.Context, opts Options) Report {
	opts.Ref, opts.Dir = "", ""
	if len(opts.Restore) > 0 {
		if report, ok := r.checkRestore(ctx, opts); !ok {
			return report
		}
	}
	return r.run(ctx, opts, true)
}

// checkRestore makes sure that each name means one resource, since a restore can discard data.
func (r *Reconciler) checkRestore(ctx context.Context, opts Options) (Report, bool) {
	report, ok := r.Plan(ctx, Options{Cluster: opts.Cluster}), true
	for _, name := range opts.Restore {
		var defined bool
		var troubled, kinds []string
		for _, res := range report.Resources {
			defined = defined || restores(name, res.Key)
			if restores(name, res.Key) && res.Status != plan.InSync && res.Status != plan.Unmanaged {
				troubled, kinds = append(troubled, res.Cluster), append(kinds, res.Kind+"/"+res.Name)
			}
		}
		switch troubled = slices.Compact(troubled); {
		case !defined:
			report.fail("--restore: nothing named %q is defined, so nothing was done. topicsync status lists the names.", name)
		case len(troubled) > 1:
			report.fail("--restore: %q differs on %s, so nothing was done. Choose one with --cluster.", name, strings.Join(troubled, " and "))
		case len(kinds) > 1:
			report.fail("--restore: %q could mean %s, so nothing was done. Give one of those.", name, strings.Join(kinds, " or "))
		default:
			continue
		}
		ok = false
	}
	return report, ok
}

// restores reports whether a name given to --restore means the resource. It may start with the kind and a slash.
func restores(given string, key resource.Key) bool {
	return given == key.Name || given == key.Kind+"/"+key.Name
}

// errContended says that another controller wrote, or is writing, to the record.
var errContended = errors.New("another controller is writing to this cluster")

// run passes over each cluster, and again over those on which another controller got in the way.
func (r *Reconciler) run(ctx context.Context, opts Options, write bool) Report {
	r.running.Lock()
	defer r.running.Unlock()
	report := newReport()
	remaining, err := r.choose(opts.Cluster, opts.Rebind)
	if err != nil {
		report.fail("%v", err)
		return report
	}

	const quickRetries, pause = 2, time.Second
	start := r.cfg.Clock.Now()
	var snap *snapshot
	var told *feedback
	for attempt := 0; len(remaining) > 0; attempt++ {
		snap, err = r.snapshot(ctx, opts)
		if r.addSource(&report, remaining, snap, err); snap == nil {
			break
		}
		if write && err == nil && told == nil {
			told = r.beginFeedback(ctx, snap.commit, remaining)
		}
		waited := r.cfg.Clock.Now().Sub(start)
		patient := attempt < quickRetries || write && opts.WaitForLease && waited <= leaseLength+2*pause
		passes := r.passOver(ctx, remaining, snap, opts, write && err == nil && snap.writable())
		remaining = nil
		for _, p := range passes {
			if patient && ctx.Err() == nil && p.worthRepeating(ctx) {
				remaining = append(remaining, p.cluster)
			} else {
				p.addTo(&report)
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

func (r *Reconciler) passOver(ctx context.Context, clusters []*cluster, snap *snapshot, opts Options, write bool) []*pass {
	var group sync.WaitGroup
	var passes []*pass
	for _, c := range clusters {
		p := r.newPass(c, snap, opts, write)
		passes = append(passes, p)
		if r.cfg.Serial || len(clusters) == 1 {
			p.err = p.run(ctx)
		} else {
			group.Go(func() { p.err = p.runApart(ctx) })
		}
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
