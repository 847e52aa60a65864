package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// world is one schedule's repository, forge, brokers, controllers and people.
type world struct {
	rng *rand.Rand
	now time.Time

	repo               *repo
	forge              *forgeState // nil: bare branches are the review
	brokers            []*broker
	controllers        []*controller
	settings           reconcile.Cluster
	maxOpen, groupFrom int
	wait               time.Duration

	// faults is the chance of a fault at each call; overlap, of someone else acting first.
	faults, overlap float64
	mayDamageRecord bool
	// idleMoments counts the steps between passes, and aheadAt is the one in which the clock last went forward.
	idleMoments, aheadAt int
	serial               int

	oracle
	trace  []string
	counts map[string]int
	breach string
}

func simulate(seed uint64) *world {
	w := newWorld(seed)
	for range 15 + w.rng.IntN(30) {
		if w.idleMoments++; w.chance(0.45) {
			pick(w, w.controllers).act()
		} else {
			w.person()
		}
	}
	if w.breach == "" {
		w.heal()
	}
	return w
}

// emptyWorld has no definitions, topics or faults yet.
func emptyWorld(seed uint64) *world {
	w := &world{rng: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), counts: map[string]int{}}
	w.repo = newRepo()
	if w.chance(0.75) {
		w.forge = &forgeState{}
	}
	w.settings = reconcile.Cluster{
		Broker: resource.Kafka, Path: "topics", Exclude: []string{excluded}, IgnoreFields: []string{ignored}, MaxDeletes: 5,
		OnDrift:  pick(w, []resource.OnDrift{resource.Propose, resource.Propose, resource.Revert}),
		Discover: pick(w, []reconcile.Discover{reconcile.DiscoverUser, reconcile.DiscoverAll, reconcile.DiscoverNone}),
		Adopt:    w.chance(0.2),
	}
	w.maxOpen, w.wait = pick(w, []int{1, 10, 10}), pick(w, []time.Duration{0, 0, 30 * time.Second})
	var clusters []manifest.Cluster
	for _, name := range []string{"prod", "staging"}[:pick(w, []int{1, 1, 2})] {
		w.brokers = append(w.brokers, &broker{name: name, servers: newServers(), topics: map[string]*topic{}, old: map[string]*topic{}, throttled: map[string]bool{}, denied: map[string]bool{}})
		clusters = append(clusters, manifest.Cluster{Name: name, Broker: resource.Kafka, Path: w.settings.Path})
	}
	w.oracle = newOracle(clusters)
	for _, name := range []string{"one", "two"}[:1+w.rng.IntN(2)] {
		w.controllers = append(w.controllers, &controller{world: w, name: name, skew: pick(w, []time.Duration{0, -maxSkew / 2, maxSkew / 2})})
	}

	w.commit("start", map[string][]byte{"README.md": []byte("Topics.\n")})
	return w
}

func newWorld(seed uint64) *world {
	w := emptyWorld(seed)
	for range 3 {
		w.define(pick(w, names))
	}
	w.createByHand(pick(w, w.brokers), pick(w, names))
	w.groupFrom = pick(w, []int{0, 2})
	w.chooseHolds()
	if w.chance(0.7) {
		w.controllers[0].sync(reconcile.Options{})
	}
	w.faults, w.overlap = pick(w, []float64{0, 0.02, 0.05, 0.15}), pick(w, []float64{0, 0.03, 0.1})
	w.mayDamageRecord = w.chance(0.2)
	return w
}

func (w *world) chance(p float64) bool { return w.rng.Float64() < p }

func pick[T any](w *world, from []T) T { return from[w.rng.IntN(len(from))] }

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (w *world) note(format string, args ...any) {
	if w.breach == "" {
		w.trace = append(w.trace, fmt.Sprintf(format, args...))
	}
}

func (w *world) count(what string) { w.counts[what]++ }

// maxSkew is how far apart the controllers' clocks may be.
const maxSkew = 30 * time.Second

func (c *controller) Now() time.Time { return c.now.Add(c.skew) }

func (c *controller) Sleep(_ context.Context, d time.Duration) error {
	c.now = c.now.Add(d)
	return nil
}

// controller is one topicsync process. After a crash, none of its calls has any
// effect, and its next pass starts with empty caches.
type controller struct {
	*world
	name       string
	skew       time.Duration
	reconciler *reconcile.Reconciler
	git        *gitClient
	dead, busy bool
	// before, if set, runs at the start of each call.
	before func(call string)
	view
}

func (c *controller) start() *reconcile.Reconciler {
	if c.reconciler == nil || c.dead {
		c.dead, c.git = false, &gitClient{controller: c}
		cfg := reconcile.Config{Git: c.git, BranchPrefix: prefix, MaxOpen: c.maxOpen, GroupFrom: c.groupFrom, ProposeAfter: c.wait, Holder: c.name, Serial: true, Clock: c}
		if c.forge != nil {
			cfg.Forge, cfg.Feedback = forgeClient{c}, c.feedback()
		}
		for _, b := range c.brokers {
			cluster := c.settings
			cluster.Name, cluster.Provider = b.name, withSettings{&brokerClient{controller: c, broker: b}}
			cfg.Clusters = append(cfg.Clusters, cluster)
		}
		c.reconciler = reconcile.New(cfg)
	}
	c.view = view{jumpsAtStart: c.counts["clock jump"], damageAtStart: maps.Clone(c.damage), received: map[place]bool{}}
	return c.reconciler
}

func (c *controller) act() {
	c.busy = true
	defer func() { c.busy = false }()
	switch n := c.rng.IntN(20); {
	case n == 0:
		c.sync(reconcile.Options{Restore: []string{pick(c.world, names)}, Cluster: pick(c.world, c.brokers).name})
	case n < 3:
		c.look()
	default:
		c.sync(reconcile.Options{})
	}
}

func (c *controller) sync(opts reconcile.Options) reconcile.Report {
	c.now = c.now.Add(5 * time.Second)
	c.note("%s: sync %v", c.name, opts.Restore)
	r := c.start()
	c.restoring = opts.Restore
	report := r.Sync(context.Background(), opts)
	defer c.checkCounts(report)
	for _, res := range report.Resources {
		if res.Action != "none" || res.Status != "in-sync" {
			c.note("  %s: = %s/%s %s %s %v %.70s", c.name, res.Cluster, res.Name, res.Status, res.Action, res.Fields, res.Message)
		}
	}
	for _, problem := range report.Problems {
		c.note("  %s: ! %.120s", c.name, problem)
	}
	return report
}

func (c *controller) look() {
	c.note("%s: plan, history and export", c.name)
	r, ctx := c.start(), context.Background()
	c.readOnly = true
	r.Plan(ctx, reconcile.Options{})
	_, _ = r.History(ctx, "", "") // faults may fail these; only their writes matter
	_, _, _ = r.Export(ctx, c.brokers[0].name)
}

var errFault = errors.New("injected fault")

// pause is any moment at which the process may die or others may act.
func (c *controller) pause() {
	if c.dead || !c.busy {
		return
	}
	if c.chance(c.overlap) {
		if other := pick(c.world, c.controllers); !other.busy && c.chance(0.6) {
			c.count("overlapping pass")
			other.act()
		} else {
			c.person()
		}
	}
	if c.dead = c.chance(c.faults / 2); c.dead {
		c.count("crash")
		c.note("  %s: CRASH", c.name)
	}
}

func (c *controller) fault(what, call string) bool {
	if !c.chance(c.faults) {
		return false
	}
	c.count(what)
	c.note("  %s: %s: %s", c.name, what, call)
	return true
}

// reach is the start of any call.
func (c *controller) reach(call string) error {
	if c.before != nil {
		c.before(call)
	}
	if c.pause(); c.dead || c.fault("lost request", call) {
		return errFault
	}
	return nil
}

// answer is the end of a call that has written.
func (c *controller) answer(call string) error {
	c.note("  %s: %s", c.name, call)
	c.wrote(call)
	if c.pause(); c.dead || c.fault("lost reply", call) {
		return errFault
	}
	return nil
}
