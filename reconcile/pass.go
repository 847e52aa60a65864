package reconcile

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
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

	// quiet holds the resources that needed no second look; outcomes holds the rest.
	quiet    map[resource.Key]plan.Status
	outcomes map[resource.Key]review.Subject
	found    review.Discovery
	problems []resource.Problem
	// waiting says that another controller holds the lease.
	waiting bool
	// unfinished says that a write failed in a way that a retry may mend.
	unfinished bool
	err        error
}

func (r *Reconciler) newPass(c *cluster, snap *snapshot, opts Options, write bool) *pass {
	return &pass{
		cluster: c, snapshot: snap, cfg: &r.cfg, source: &r.source, opts: opts, write: write,
		log: r.cfg.Log.With("cluster", c.Name), set: snap.catalog.For(c.Name), rules: r.source.guardrails(snap.catalog).sets[c.Name],
		quiet: map[resource.Key]plan.Status{}, outcomes: map[resource.Key]review.Subject{},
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
	p.lease = &lease{store: &p.store, record: p.record, holder: p.cfg.Holder, clock: p.cfg.Clock, commit: p.commit}
	if p.write && p.heldByAnother() {
		p.write, p.waiting = false, true
	}
	p.desk = &review.Desk{
		Git: p.cfg.Git, Forge: p.forge, Refs: p.refs, Catalog: p.catalog, Record: p.record, Memory: &p.reviews,
		Cluster: p.Name, Prefix: p.cfg.BranchPrefix, MaxOpen: p.cfg.MaxOpen, ProposeAfter: p.cfg.ProposeAfter,
		Now: p.lease.now(), Log: p.log, WouldBreak: p.wouldBreak,
	}
	return nil
}

// reconcile takes what is known to need work first, so that a commit does not
// wait for a read of the whole cluster. A quick read then picks out what else
// deserves a careful one; nothing is ever decided on the quick read alone.
func (p *pass) reconcile(ctx context.Context) (err error) {
	if p.inventory, err = p.list(ctx); err != nil {
		return err
	}
	if err := p.checkIdentity(ctx); err != nil {
		return err
	}
	p.warnOfExcludedPrincipals()
	due, rest := p.partition()
	if err := p.settle(ctx, due); err != nil {
		return err
	}
	undefined := p.undefined()
	live, err := p.read(ctx, slices.Concat(rest, undefined), false)
	if err != nil {
		return err
	}
	if err := p.settle(ctx, p.suspects(rest, live)); err != nil {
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

// partition splits what is defined or recorded by whether Git or the record shows work to do.
func (p *pass) partition() (due, rest []resource.Key) {
	for key, def := range p.set.Definitions {
		switch e := p.record.Get(key).Entry; {
		case !p.inScope(key):
		case e == nil || !e.AtRest() || !maps.Equal(def.Fields, e.Declared):
			due = append(due, key)
		default:
			rest = append(rest, key)
		}
	}
	return append(due, p.findRemovals()...), rest
}

func (p *pass) read(ctx context.Context, keys []resource.Key, careful bool) (map[resource.Key]resource.Live, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	wanted := make(map[resource.Key]resource.Fields, len(keys))
	for _, key := range keys {
		if wanted[key] = nil; p.definition(key) != nil {
			wanted[key] = p.definition(key).Fields
		}
	}
	live, err := p.Provider.Read(ctx, provider.Query{Wanted: wanted, Careful: careful, Deleting: p.deleting()})
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if _, answered := live[key]; !answered {
			live[key] = resource.Live{Unreadable: "the cluster gave no answer for it"}
		}
	}
	return live, nil
}

// suspects returns the resources for which the quick read suggests anything at all.
func (p *pass) suspects(keys []resource.Key, live map[resource.Key]resource.Live) (suspects []resource.Key) {
	for _, key := range keys {
		in := p.input(key, live[key])
		switch step := plan.Decide(in); {
		case step.Entry != in.Entry || step.Status != plan.InSync && step.Status != plan.Unmanaged:
			suspects = append(suspects, key)
		case len(step.Notes)+len(step.Warnings) > 0:
			p.outcomes[key] = review.Subject{Input: in, Step: step}
		default:
			p.quiet[key] = step.Status
		}
	}
	return suspects
}

func (p *pass) input(key resource.Key, live resource.Live) plan.Input {
	item := p.record.Get(key)
	in := plan.Input{
		Key: key, Definition: p.definition(key), Removal: p.removals[key], Entry: item.Entry, Live: live,
		Defaults: plan.Defaults{OnDrift: p.OnDrift, Adopt: p.Adopt, IgnoreFields: p.IgnoreFields},
		Restore:  slices.ContainsFunc(p.opts.Restore, func(given string) bool { return restores(given, key) }), Now: p.desk.Now,
	}
	if in.Definition != nil && item.Found != nil {
		in.Discovered = slices.Contains(item.Found.Offered, review.Fingerprint(in.Definition))
	}
	if in.Definition != nil && !live.Found {
		in.Obstacle = p.collision(key)
	}
	return in
}

// collision says which existing name is in the way of a new one, if any is.
func (p *pass) collision(key resource.Key) string {
	fold := func(k resource.Key) resource.Key {
		return resource.Key{Kind: k.Kind, Name: resource.KindNamed(k.Kind).Fold(k.Name)}
	}
	if p.folded == nil {
		p.folded, p.obstacles = make(map[resource.Key]string, len(p.inventory.Keys)), map[resource.Key]bool{}
		for existing := range p.inventory.Keys {
			if folded := fold(existing); existing.Name > p.folded[folded] {
				p.folded[folded] = existing.Name
			}
		}
	}
	if other := p.folded[fold(key)]; other != "" && other != key.Name {
		p.obstacles[resource.Key{Kind: key.Kind, Name: other}] = true
		return fmt.Sprintf("The cluster has %s, and cannot hold %s beside it. Use that name, or a different one.", other, key.Name)
	}
	return ""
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
		return s, s.Live.Unreadable == "" && (s.Definition != nil || s.Step.Entry == nil)
	}
	_, quiet := p.quiet[key]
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
