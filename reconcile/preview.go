package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"topicsync/gitsource/forge"
	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/internal/merge"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/internal/source"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file plans what merging a pull request would do. Its files are only ever read as data.

// preview plans only what the merge would change, and reports whether it touches definitions at all.
func (r *Reconciler) preview(ctx context.Context, snap *snapshot, pr forge.PullRequest) (report Report, touches bool) {
	report = newReport()
	report.Commit, report.ReadAt = pr.Head, r.cfg.Clock.Now().UTC().Truncate(time.Second)
	defer report.finish()
	ctx = provider.WithUnmerged(ctx)
	var merged merge.Result
	after := snapshot{refs: snap.refs, source: snap.source, history: snap.history, proposed: &pr}
	_, err := r.cfg.Git.Resolve(ctx, pr.Head)
	if err == nil {
		merged, after.Definitions, err = r.source.Merged(ctx, snap.commit, pr.Head)
	}
	if err != nil {
		report.fail("This pull request cannot be read: %v", err)
		report.Interrupted = true
		return report, false
	}
	for _, path := range merged.Conflicts {
		report.Problems = append(report.Problems, resource.Problem{Severity: resource.Error, File: path, Message: "conflicts with " + snap.refs.Tracked + ". Update the branch"})
	}
	if after.Definitions == nil {
		return report, len(report.Problems) > 0
	}
	// What is wrong already is not this pull request's doing.
	known := map[resource.Problem]bool{}
	for _, problem := range snap.Problems {
		known[anywhere(problem)] = !slices.Contains(merged.Changed, problem.File)
	}
	for _, problem := range after.Problems {
		if !known[anywhere(problem)] {
			report.Problems = append(report.Problems, problem)
		}
	}
	for _, c := range r.clusters {
		report.Problems = append(report.Problems, c.breakNewRules(ctx, snap.Definitions, after.Definitions)...)
		if focus := source.Differences(snap.Catalog.For(c.Name), after.Catalog.For(c.Name)); len(focus) > 0 {
			p, err := c.begin(&r.cfg, &after, Options{}, false)
			outcome := result{err: err}
			if err == nil {
				outcome = p.preview(ctx, focus)
			}
			outcome.focus, touches = focus, true
			p.notePolicies(snap.Catalog.For(c.Name), outcome.planned)
			p.addTo(&report, outcome)
		}
	}
	return report, touches || len(report.Problems) > 0
}

// preview is a pass over the focus alone, which also asks the broker whether it would take the writes.
func (p *pass) preview(ctx context.Context, focus map[resource.Key]bool) (r result) {
	if !p.proposed.Fork {
		p.reviews.AssumeMerged(p.proposed.Branch)
	}
	var w work
	if r.stock, r.err = p.takeStock(ctx); r.err != nil {
		return r
	}
	if w, r.err = p.findWork(ctx, r.stock); r.err != nil {
		return r
	}
	for _, d := range w.atRest {
		w.due = append(w.due, d.Key)
	}
	// Removals that are waiting already count towards the limit on deletions.
	keys := slices.DeleteFunc(w.due, func(key resource.Key) bool { return !focus[key] && !w.removals[key].Delete })
	if r.planned, r.err = p.settle(ctx, w, keys); r.err == nil {
		p.checkWrites(ctx, r.planned, focus)
	}
	return r
}

// breakNewRules finds what breaks a new rule about the values in effect. No check of the files shows that, yet each would be blocked at its next change.
func (c *Cluster) breakNewRules(ctx context.Context, before, after *source.Definitions) (problems []resource.Problem) {
	rules, set := after.Rules[c.Name].AboutState(before.Rules[c.Name]), after.Catalog.For(c.Name)
	if rules.Empty() {
		return nil
	}
	query := provider.Query{Careful: true}
	for _, key := range slices.DeleteFunc(resource.SortedKeys(set.Definitions), func(key resource.Key) bool { return !c.inScope(key) }) {
		query.Wanted = append(query.Wanted, provider.Want{Key: key, Declared: set.Definitions[key].Fields})
	}
	lives, err := c.ask(ctx, query)
	if err != nil {
		return []resource.Problem{c.problem(resource.Warning, "The new rules are not checked against the cluster: %v", err)}
	}
	for i, live := range lives {
		def, declared := set.Definitions[query.Wanted[i].Key], resource.Values{}
		for name := range def.Fields {
			declared[name] = def.Fields.Get(name)
		}
		for _, breach := range rules.CheckChange(c.Name, def, live, declared) {
			if live.Found && live.Unreadable == "" && !breach.Broken {
				problems = append(problems, breach.Problem(c.Name, def))
			}
		}
	}
	return problems
}

func (p *pass) notePolicies(before *manifest.Set, all planned) {
	for key, s := range all {
		if s.Definition != nil && !isStuck(Resource{Status: s.Step.Status}) {
			s.Consequences = append(s.Consequences, source.PolicyChanges(before.Definitions[key], s.Definition, p.OnDrift, p.Adopt)...)
		}
	}
}

// checkWrites asks the broker about the writes of the focus, or of all if there is none.
func (p *pass) checkWrites(ctx context.Context, all planned, focus map[resource.Key]bool) {
	var writing []*review.Planned
	var changes []provider.Change
	for _, key := range resource.SortedKeys(all) {
		s := all[key]
		if s.Unfinished = focus != nil && s.Live.Unreadable != ""; len(s.Step.Set) > 0 && (focus == nil || focus[key]) {
			writing, changes = append(writing, s), append(changes, changeOf(s))
		}
	}
	if len(changes) == 0 || p.Observe { // with the right to read only, every check would be refused
		return
	}
	for i, err := range p.Provider.Check(ctx, changes) {
		if err == nil || errors.Is(err, provider.ErrUnchecked) {
			continue
		}
		s, text := writing[i], "The broker would refuse this: "
		// Whoever runs plan may have fewer rights than the controller, whose own are what a pull request's check is about.
		if focus == nil && (errors.Is(err, provider.ErrNotAllowed) || !errors.As(err, new(provider.Refusal))) {
			s.Step.Notes = append(s.Step.Notes, plan.Note{Text: "This is not checked with the broker: " + err.Error()})
			continue
		}
		if !errors.As(err, new(provider.Refusal)) {
			text, s.Unfinished = "The broker could not be asked about this: ", true
		}
		s.Step.Status, s.Step.Notes = plan.Failed, append(s.Step.Notes, plan.Note{Text: text + err.Error()})
	}
}
