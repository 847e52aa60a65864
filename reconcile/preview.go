package reconcile

import (
	"context"
	"errors"
	"slices"

	"topicsync/gitsource/forge"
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
	report.Commit = pr.Head
	defer report.finish()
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
		problem.Line = 0
		known[problem] = !slices.Contains(merged.Changed, problem.File)
	}
	for _, problem := range after.Problems {
		if anywhere := (resource.Problem{Severity: problem.Severity, Cluster: problem.Cluster, File: problem.File, Message: problem.Message}); !known[anywhere] {
			report.Problems = append(report.Problems, problem)
		}
	}
	for _, c := range r.clusters {
		if focus := source.Differences(snap.Catalog.For(c.Name), after.Catalog.For(c.Name)); len(focus) > 0 {
			p, err := c.begin(&r.cfg, &after, Options{}, false)
			outcome := result{err: err}
			if err == nil {
				outcome = p.preview(ctx, focus)
			}
			outcome.focus, touches = focus, true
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

func (p *pass) checkWrites(ctx context.Context, all planned, focus map[resource.Key]bool) {
	var writing []*review.Planned
	var changes []provider.Change
	for _, key := range resource.SortedKeys(all) {
		s := all[key]
		if s.Unfinished = s.Live.Unreadable != ""; len(s.Step.Set) > 0 && focus[key] {
			writing, changes = append(writing, s), append(changes, changeOf(s))
		}
	}
	if len(changes) == 0 {
		return
	}
	for i, err := range p.Provider.Check(ctx, changes) {
		if err == nil || errors.Is(err, provider.ErrUnchecked) {
			continue
		}
		s, text := writing[i], "The broker would refuse this: "
		if !errors.As(err, new(provider.Refusal)) {
			text, s.Unfinished = "The broker could not be asked about this: ", true
		}
		s.Step.Status, s.Step.Notes = plan.Failed, append(s.Step.Notes, plan.Note{Text: text + err.Error()})
	}
}
