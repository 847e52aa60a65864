package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"

	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
	"topicsync/reconcile/rule"
)

// pass is one pass over one cluster.
type pass struct {
	*cluster
	*snapshot
	cfg    *Config
	source *source
	opts   Options
	log    *slog.Logger
	// write is false when the pass only reads and reports.
	write bool

	// focus, if set, holds the only resources that are planned.
	focus map[resource.Key]bool

	set       *manifest.Set
	rules     rule.Set
	record    *record.Record
	lease     *lease
	desk      *review.Desk
	inventory provider.Inventory
	removals  map[resource.Key]plan.Removal
	// folded maps each existing name's folded form to the name, once it is needed.
	folded map[resource.Key]string
	// obstacles are in the way of a defined name, so offering their definitions would offer an error.
	obstacles map[resource.Key]bool
	// previous is the definitions' commit when the record last changed.
	previous string
	// reverted holds the fields whose proposal was merged and then reverted.
	reverted map[resource.Key]map[string]bool

	// members is the roster's own until the pass has taken stock, and then a copy.
	members []member
	// strangers are the listed resources that are no members.
	strangers []resource.Key
	// onlyMembersRecorded spares a search of the record for what is not defined.
	onlyMembersRecorded bool
	// outcomes holds the resources that needed a second look.
	outcomes map[resource.Key]*review.Subject
	found    review.Discovery
	problems []resource.Problem
	// waiting says that another controller holds the lease.
	waiting bool
	// unfinished says that a write failed in a way that a retry may mend.
	unfinished bool
	err        error
}

func (r *Reconciler) newPass(c *cluster, snap *snapshot, opts Options, write bool) *pass {
	set := snap.catalog.For(c.Name)
	c.enrol(set)
	return &pass{
		cluster: c, snapshot: snap, cfg: &r.cfg, source: &r.source, opts: opts, write: write,
		log: r.cfg.Log.With("cluster", c.Name), set: set, rules: r.source.guardrails(snap.catalog).sets[c.Name],
		members: c.roster.members, outcomes: map[resource.Key]*review.Subject{},
	}
}

func (p *pass) run(ctx context.Context) error {
	if err := p.begin(); err != nil || p.waiting && p.opts.WaitForLease {
		return err
	}
	p.desk.Observe(ctx)
	err := p.reconcile(ctx)
	if err == nil {
		err = p.review(ctx)
	}
	return errors.Join(err, p.end(ctx))
}

// runApart is run in a goroutine of its own, where a panic would end the process.
func (p *pass) runApart(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return p.run(ctx)
}

func (p *pass) begin() (err error) {
	if p.record, err = p.store.Load(p.refs.Tips[p.store.Branch]); err != nil {
		return err
	}
	for _, file := range p.record.Damage {
		p.problem(resource.Warning, "%s on branch %s is damaged, so what it recorded counts as lost and is rebuilt. Nothing is deleted.", file, p.store.Branch)
	}
	p.previous = p.record.Commit
	p.lease = &lease{store: &p.store, record: p.record, holder: p.cfg.Holder, clock: p.cfg.Clock, commit: cmp.Or(p.previous, p.commit)}
	if p.write && p.heldByAnother() {
		p.write, p.waiting = false, true
	}
	p.desk = &review.Desk{
		Git: p.cfg.Git, History: p.history, Forge: p.forge, Refs: p.refs, Catalog: p.catalog, Record: p.record, Memory: &p.reviews,
		Cluster: p.Name, Prefix: p.cfg.BranchPrefix, MaxOpen: p.cfg.MaxOpen, ProposeAfter: p.cfg.ProposeAfter,
		Now: p.lease.now(), Log: p.log, WouldBreak: p.wouldBreak, Notebook: p.Notebook,
	}
	return nil
}

// reconcile takes what is known to need work first, so that a commit does not
// wait for a read of the whole cluster. A quick read then picks out what else
// deserves a careful one; nothing is ever decided on the quick read alone.
func (p *pass) reconcile(ctx context.Context) error {
	if err := p.takeStock(ctx); err != nil {
		return err
	}
	p.warnOfExcludedPrincipals()
	due, rest := p.partition(ctx)
	if err := errors.Join(p.noticeLateMerges(ctx, due), p.noticeReverts(ctx, due)); err != nil {
		return err
	}
	p.lease.commit = p.commit // no sooner, or the next pass would not look for those merges
	if err := p.settle(ctx, due); err != nil {
		return err
	}
	undefined := p.undefined()
	suspects, live, err := p.skim(ctx, rest, undefined)
	if err != nil {
		return err
	}
	if err := p.settle(ctx, suspects); err != nil {
		return err
	}
	return p.discover(ctx, undefined, live)
}

// definition returns the resource's definition, if it has a valid one in scope.
func (p *pass) definition(key resource.Key) *resource.Definition {
	if !p.inScope(key) {
		return nil
	}
	return p.set.Definitions[key]
}

// review announces in the record, then sends, what each review should become.
func (p *pass) review(ctx context.Context) error {
	if p.commit != p.refs.Head() {
		return nil // reviews are of the tracked branch
	}
	p.desk.Prepare(ctx, p.subject, p.found)
	if !p.write {
		return nil
	}
	p.desk.KeepSightings()
	// A retry of what the record announces already needs no new commit.
	if p.desk.NeedsLease() || p.desk.HasWork() && p.record.Unsaved() {
		if err := p.lease.announce(ctx, "Announce reviews"); err != nil {
			return err
		}
	}
	if err := p.desk.Publish(ctx, func() error { return p.lease.proceed(ctx) }); err != nil {
		return err
	}
	p.desk.Retire(func() bool {
		refs, err := p.cfg.Git.Fetch(ctx)
		return err == nil && refs.Head() == p.refs.Head()
	})
	return nil
}

// subject returns a resource whose reviews may be changed.
func (p *pass) subject(key resource.Key) (review.Subject, bool) {
	if s, planned := p.outcomes[key]; planned {
		return *s, s.Live.Unreadable == "" && (s.Definition != nil || s.Step.Entry == nil)
	}
	m := p.member(key)
	quiet := m != nil && m.quiet != ""
	entry := p.record.Get(key).Entry
	return review.Subject{Input: plan.Input{Key: key, Definition: p.definition(key)}, Step: plan.Step{Entry: entry}}, quiet || entry == nil && p.brokenPlace(key, nil) == ""
}

func (p *pass) end(ctx context.Context) error {
	if !p.write {
		return p.lease.lost
	}
	return p.lease.release(ctx)
}

// worthRepeating reports whether another controller got in this pass's way. One
// that only reads has to look: it would show that controller's writes as drift.
func (p *pass) worthRepeating(ctx context.Context) bool {
	if p.waiting {
		return p.opts.WaitForLease
	}
	if p.write || p.err != nil || p.opts.Dir != "" {
		return errors.Is(p.err, errContended)
	}
	for _, s := range p.outcomes {
		if s.Step.Status == plan.Blocked || slices.ContainsFunc(s.Step.Events, func(e plan.Event) bool { return e.What == plan.SawDrift }) {
			refs, err := p.cfg.Git.Fetch(ctx)
			return err == nil && refs.Tips[p.store.Branch] != p.record.Tip()
		}
	}
	return false
}

func (p *pass) problem(severity resource.Severity, format string, args ...any) {
	p.problems = append(p.problems, resource.Problem{Severity: severity, Cluster: p.Name, Message: fmt.Sprintf(format, args...)})
}
