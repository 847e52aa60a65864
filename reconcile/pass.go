package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/internal/lease"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
	"topicsync/reconcile/rule"
)

// pass is what one pass over one cluster is given. Its stages change nothing in it
// but the record, which the lease saves. All else that they learn, they return.
type pass struct {
	*cluster
	*snapshot
	cfg  *Config
	opts Options
	log  *slog.Logger
	// sync says that the pass was asked to write, even if it cannot.
	sync bool

	// restoring holds those of opts.Restore that are patterns.
	restoring []string
	set       *manifest.Set
	rules     rule.Set
	record    *record.Record
	// damage names the record's files that could not be read.
	damage  []string
	lease   *lease.Lease
	reviews *review.Reviews
	// seen is nil unless details are kept.
	seen *sighting
}

// result is what a pass learned, as far as it got.
type result struct {
	stock *stock
	// planned holds the resources that needed a second look.
	planned  planned
	found    discovery
	released []Released
	// focus, if set, holds the only resources that are reported.
	focus map[resource.Key]bool
	err   error
}

type planned map[resource.Key]*review.Planned

// reconcile takes what is known to need work first, so that a commit does not
// wait for a read of the whole cluster. A quick read then picks out what else
// deserves a careful one; nothing is ever decided on the quick read alone.
func (p *pass) reconcile(ctx context.Context) (r result) {
	p.endPauses()
	p.reviews.Observe(ctx)
	var w work
	if r.stock, r.err = p.takeStock(ctx); r.err != nil {
		return r
	}
	if w, r.err = p.findWork(ctx, r.stock); r.err != nil {
		return r
	}
	if r.planned, r.err = p.settle(ctx, w, w.due); r.err != nil {
		return r
	}
	var quick quickRead
	if quick, r.err = p.readQuickly(ctx, w, p.undefined(r.stock, r.planned), p.leftPrincipals(r.stock)); r.err != nil {
		return r
	}
	suspects, err := p.settle(ctx, w, quick.suspects)
	if r.planned, r.err = r.planned.with(quick.remarkable, suspects), err; r.err != nil {
		return r
	}
	p.keepAccess(ctx, r.stock)
	p.keepDefaults(ctx)
	if r.released = p.stillAllowed(quick); p.opts.AskBroker {
		p.checkWrites(ctx, r.planned, nil)
	}
	if r.found, r.err = p.discover(ctx, r.stock, quick); r.err != nil {
		return r
	}
	r.err = p.review(ctx, r)
	return r
}

func (all planned) with(more ...planned) planned {
	for _, others := range more {
		maps.Copy(all, others)
	}
	return all
}

// after keeps, for the report, what an earlier attempt at the same pass has written. It changes all.
func (all planned) after(earlier planned) planned {
	for key, s := range earlier {
		if now := all[key]; s.Written && all != nil && (now == nil || now.Step.Action == plan.None && now.Step.Status == plan.InSync) {
			all[key] = s
		}
	}
	return all
}

// review announces in the record, then sends, what each review should become.
func (p *pass) review(ctx context.Context, r result) error {
	if p.commit != p.refs.Head() {
		return nil // reviews are of the tracked branch
	}
	p.reviews.Evidence = review.Evidence{Assess: p.impactOf, WhoMayChange: func(ctx context.Context, keys []resource.Key, fields []string) ([]string, error) {
		return p.whoMayChange(ctx, r.stock, keys, fields)
	}}
	p.reviews.Prepare(ctx, func(key resource.Key) (review.Planned, bool) { return p.reviewable(r, key) }, r.found.Discovery)
	if !p.lease.Writing() {
		return nil
	}
	p.reviews.NoteReading(p.missed(r))
	p.reviews.KeepSightings()
	// A retry of what the record announces already needs no new commit.
	if p.reviews.NeedsLease() || p.reviews.HasWork() && p.record.Unsaved() {
		if err := p.lease.Announce(ctx, "Announce reviews"); err != nil {
			return err
		}
	}
	if err := p.reviews.Publish(ctx, func() error { return p.lease.Proceed(ctx) }); err != nil {
		return err
	}
	p.reviews.Retire(func() bool {
		refs, err := p.cfg.Git.Fetch(ctx)
		return err == nil && refs.Head() == p.refs.Head()
	})
	return nil
}

// missed returns the recorded resources that this pass could not compare in full.
func (p *pass) missed(r result) (keys []resource.Key) {
	for _, key := range resource.SortedKeys(r.planned) {
		if live := r.planned[key].Live; live.Unreadable != "" || len(live.Unread)+len(live.Frozen)+len(live.Uneven)+len(live.Unfit) > 0 {
			keys = append(keys, key)
		}
	}
	if !r.stock.onlyDefinedRecorded || slices.ContainsFunc(r.stock.endpoints, func(e provider.Listed) bool { return e.Err != nil }) {
		keys = append(keys, p.record.All().Select(func(key resource.Key, item record.Item) bool {
			return item.Entry != nil && (p.definition(key) == nil || r.stock.stopped(key) != nil)
		})...)
	}
	return keys
}

// reviewable returns a resource, and whether enough is known of it to change its reviews.
func (p *pass) reviewable(r result, key resource.Key) (review.Planned, bool) {
	if s, planned := r.planned[key]; planned {
		return *s, s.Live.Unreadable == "" && (s.Definition != nil || s.Step.Entry == nil)
	}
	d, entry := r.stock.find(key), p.record.Get(key).Entry
	return review.Planned{Input: plan.Input{Key: key, Definition: p.definition(key)}, Step: plan.Step{Entry: entry}},
		d != nil && d.quiet != "" || entry == nil && p.brokenPlace(key, nil) == ""
}

// begin reads the record. If it cannot, the pass has an empty one, and must not run.
func (c *cluster) begin(cfg *Config, snap *snapshot, opts Options, sync bool) (*pass, error) {
	p := &pass{
		cluster: c, snapshot: snap, cfg: cfg, opts: opts, sync: sync, log: cfg.Log.With("cluster", c.Name),
		set: snap.Catalog.For(c.Name), rules: snap.Rules[c.Name],
	}
	var err error
	if p.record, err = c.store.Load(snap.refs.Tips[c.store.Branch]); err != nil {
		p.record = &record.Record{}
	}
	if opts.KeepDetails {
		p.seen = &sighting{cluster: c.Name, broker: c.Broker, set: p.set, live: make(map[resource.Key]values, len(p.set.Definitions))}
	}
	p.restoring = p.patternsIn(opts.Restore)
	p.damage, p.lease = p.record.Damage, c.leases.Begin(&c.store, p.record, snap.commit, sync && snap.writable())
	p.reviews = &review.Reviews{
		Git: cfg.Git, History: snap.history, Forge: snap.forge, Refs: snap.refs, Catalog: snap.Catalog, Load: snap.source.Catalog,
		Record: p.record, Memory: &c.reviewMemory, Notebook: c.Notebook,
		Clusters: snap.source.Names(), Cluster: c.Name, Prefix: cfg.BranchPrefix, MaxOpen: cfg.MaxOpen, GroupFrom: cmp.Or(cfg.GroupFrom, cfg.MaxOpen+1), ProposeAfter: cfg.ProposeAfter,
		Now: p.lease.Now(), Log: p.log, WouldBreak: p.wouldBreak,
	}
	return p, err
}

// passOver makes one pass, and saves whatever it did, however it ended.
func (c *cluster) passOver(ctx context.Context, cfg *Config, snap *snapshot, opts Options, sync bool) (p *pass, r result) {
	p, r.err = c.begin(cfg, snap, opts, sync)
	if r.err != nil || p.lease.Waiting() && opts.WaitForLease {
		return p, r
	}
	r = p.reconcile(ctx)
	r.err = errors.Join(r.err, p.lease.Release(ctx))
	return p, r
}

// worthRepeating reports whether another controller got in this pass's way. One
// that only reads has to look: it would show that controller's writes as drift.
func (p *pass) worthRepeating(ctx context.Context, r result) bool {
	if p.lease.Waiting() {
		return p.opts.WaitForLease
	}
	if p.lease.Writing() || r.err != nil || p.opts.Dir != "" {
		return errors.Is(r.err, lease.ErrContended) || errors.Is(r.err, errHoldBegan)
	}
	for _, s := range r.planned {
		if s.Step.Status == plan.Blocked || slices.ContainsFunc(s.Step.Events, func(e plan.Event) bool { return e.What == plan.SawDrift }) {
			refs, err := p.cfg.Git.Fetch(ctx)
			return err == nil && refs.Tips[p.store.Branch] != p.record.Tip()
		}
	}
	return false
}

func (c *Cluster) problem(severity resource.Severity, format string, args ...any) resource.Problem {
	return resource.Problem{Severity: severity, Cluster: c.Name, Message: fmt.Sprintf(format, args...)}
}
