package reconcile

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"topicsync/gitsource/forge"
	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/internal/merge"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file plans what merging a pull request would do. Its files are only ever read as data.

// preview plans only what the merge would change, and reports whether it touches definitions at all.
func (r *Reconciler) preview(ctx context.Context, snap *snapshot, pr forge.PullRequest) (report Report, touches bool) {
	report = newReport()
	report.Commit = pr.Head
	defer report.finish()
	merged, catalog, err := r.source.loadMerge(ctx, snap, pr.Head)
	if err != nil {
		report.fail("This pull request cannot be read: %v", err)
		report.Interrupted = true
		return report, false
	}
	for _, path := range merged.Conflicts {
		report.Problems = append(report.Problems, resource.Problem{Severity: resource.Error, File: path, Message: "conflicts with " + snap.refs.Tracked + ". Update the branch"})
	}
	if catalog == snap.catalog {
		return report, len(report.Problems) > 0
	}
	// What is wrong already is not this pull request's doing.
	known := map[resource.Problem]bool{}
	for _, problem := range r.source.problems(snap.catalog) {
		problem.Line = 0
		known[problem] = !slices.Contains(merged.Changed, problem.File)
	}
	for _, problem := range r.source.problems(catalog) {
		if anywhere := (resource.Problem{Severity: problem.Severity, Cluster: problem.Cluster, File: problem.File, Message: problem.Message}); !known[anywhere] {
			report.Problems = append(report.Problems, problem)
		}
	}
	for _, c := range r.clusters {
		p := r.newPass(c, &snapshot{refs: snap.refs, catalog: catalog, history: snap.history, proposed: pr.Head}, Options{}, false)
		if p.focus = differences(snap.catalog.For(c.Name), p.set); len(p.focus) > 0 {
			p.err = p.preview(ctx, pr)
			p.addTo(&report)
			touches = true
		}
	}
	return report, touches || len(report.Problems) > 0
}

func (s *source) loadMerge(ctx context.Context, snap *snapshot, head string) (merge.Result, *manifest.Catalog, error) {
	if _, err := s.git.Resolve(ctx, head); err != nil {
		return merge.Result{}, nil, err
	}
	merged, err := merge.Preview(ctx, s.git, snap.history, snap.commit, head, func(path string) bool { return manifest.Reads(s.clusters, path) })
	if err != nil || !slices.ContainsFunc(merged.Changed, s.underAPath) {
		return merged, snap.catalog, err
	}
	catalog, err := s.loader.Load(merged.Tree, s.clusters)
	return merged, catalog, err
}

// differences returns the resources that two sets define differently, wherever the files are.
func differences(before, after *manifest.Set) map[resource.Key]bool {
	meaning := func(set *manifest.Set, key resource.Key) any {
		def := set.Definitions[key]
		if def == nil {
			return set.Invalid[key].Message
		}
		unplaced := *def
		unplaced.File, unplaced.Line, unplaced.Lines = "", 0, nil
		return unplaced
	}
	keys := map[resource.Key]bool{}
	for _, set := range []*manifest.Set{before, after} {
		for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(set.Definitions)), maps.Keys(set.Invalid)) {
			if !reflect.DeepEqual(meaning(before, key), meaning(after, key)) {
				keys[key] = true
			}
		}
	}
	return keys
}

// preview is a pass over the focus alone, which also asks the broker whether it would take the writes.
func (p *pass) preview(ctx context.Context, pr forge.PullRequest) error {
	if err := p.begin(); err != nil {
		return err
	}
	if !pr.Fork {
		p.desk.AssumeMerged(pr.Branch)
	}
	if err := p.takeStock(ctx); err != nil {
		return err
	}
	due, rest := p.partition(ctx)
	for _, m := range rest {
		due = append(due, m.Key)
	}
	// Removals that are waiting already count towards the limit on deletions.
	keys := slices.DeleteFunc(due, func(key resource.Key) bool { return !p.focus[key] && !p.removals[key].Delete })
	if err := p.settle(ctx, keys); err != nil {
		return err
	}
	p.checkWrites(ctx)
	return nil
}

func (p *pass) checkWrites(ctx context.Context) {
	var writing []*review.Subject
	var changes []provider.Change
	for _, key := range resource.SortedKeys(p.outcomes) {
		s := p.outcomes[key]
		if p.unfinished = p.unfinished || s.Live.Unreadable != ""; len(s.Step.Set) > 0 && p.focus[key] {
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
			text, p.unfinished = "The broker could not be asked about this: ", true
		}
		s.Step.Status, s.Step.Notes = plan.Failed, append(s.Step.Notes, plan.Note{Text: text + err.Error()})
	}
}
