package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"topicsync/gitsource/forge"
	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/internal/merge"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file plans what merging a pull request would do. Its files are only ever read as data.

// These keep a crowd of pull requests, or a cluster that is down, from holding up the next deploy.
const (
	plansPerPass = 20
	timeForPlans = 30 * time.Second
)

func (f *feedback) planPullRequests(ctx context.Context, snap *snapshot) {
	var open []forge.PullRequest
	if f.err == nil {
		open, f.err = snap.forge.Current(ctx)
	}
	now := *snap
	if f.err == nil {
		now.refs, f.err = f.r.cfg.Git.Cached() // with this pass's own pushes
	}
	if f.err != nil || now.refs.Head() != snap.commit {
		return
	}
	maps.DeleteFunc(f.said.Pulls, func(number int, _ saidPlan) bool {
		return !slices.ContainsFunc(open, func(pr forge.PullRequest) bool { return pr.Number == number })
	})
	inputs := []string{snap.commit}
	for _, c := range f.r.clusters {
		inputs = append(inputs, c.Name, now.refs.Tips[c.store.Branch])
	}
	inputsOf := func(pr forge.PullRequest) string { return digestOf([]any{inputs, pr.Head}) }
	due := slices.DeleteFunc(slices.Clone(open), func(pr forge.PullRequest) bool {
		return pr.Base != snap.refs.Tracked || pr.Fork && !f.Forks || f.said.Pulls[pr.Number].Inputs == inputsOf(pr)
	})
	f.planInTurn(ctx, &now, due, inputsOf)
}

// planInTurn starts with the pull requests whose head has no plan at all, since someone is waiting for those.
func (f *feedback) planInTurn(ctx context.Context, snap *snapshot, due []forge.PullRequest, inputsOf func(forge.PullRequest) string) {
	turn := func(pr forge.PullRequest) int {
		last := f.said.Pulls[pr.Number]
		if last.Commit == pr.Head {
			return last.Tries + 1
		}
		return last.Tries
	}
	slices.SortFunc(due, func(a, b forge.PullRequest) int { return cmp.Or(turn(a)-turn(b), b.Number-a.Number) })
	deadline := f.r.cfg.Clock.Now().Add(timeForPlans)
	for _, pr := range due[:min(len(due), plansPerPass)] {
		if f.err != nil || ctx.Err() != nil || f.r.cfg.Clock.Now().After(deadline) {
			return
		}
		last := f.said.Pulls[pr.Number]
		last.Inputs, last.Tries = "", last.Tries+1
		if f.planPullRequest(ctx, snap, pr, &last) {
			last.Inputs, last.Tries = inputsOf(pr), 0
		}
		f.said.Pulls[pr.Number] = last
	}
}

// planPullRequest reports whether the plan is said, and holds until its inputs change.
func (f *feedback) planPullRequest(ctx context.Context, snap *snapshot, pr forge.PullRequest, last *saidPlan) bool {
	report, touches := f.r.preview(ctx, snap, pr)
	if ctx.Err() != nil {
		return false
	}
	// Our own pull requests say all this in their bodies, but a required status must still be there.
	ours := !pr.Fork && strings.HasPrefix(pr.Branch, f.r.cfg.BranchPrefix+"/")
	if body := f.Hide(f.Render(report)); !ours && (touches || last.Comment != "") && digestOf(body) != last.Comment {
		if f.err = f.r.cfg.Forge.Comment(ctx, pr.Number, f.r.cfg.BranchPrefix+"-plan", body); f.err == nil {
			last.Comment = digestOf(body)
		}
	}
	last.Commit = "" // another controller may have spoken since
	f.recall(ctx, &last.saidStatus, pr.Head, "plan")
	if s, reason := report.Summary, firstFailure(report, ""); reason != "" {
		f.say(ctx, &last.saidStatus, forge.Failure, reason)
	} else {
		f.say(ctx, &last.saidStatus, forge.Success, fmt.Sprintf("%d to add, %d to change, %d to destroy", s.Add, s.Change, s.Destroy))
	}
	return f.err == nil && !report.Interrupted
}

// preview plans only what the merge would change, and reports whether it touches definitions at all.
func (r *Reconciler) preview(ctx context.Context, snap *snapshot, pr forge.PullRequest) (report Report, touches bool) {
	report = newReport()
	report.Commit = pr.Head
	defer report.finish()
	merged, catalog, err := r.source.loadMerge(ctx, snap.commit, pr.Head)
	if err != nil {
		report.fail("This pull request cannot be read: %v", err)
		report.Interrupted = true
		return report, false
	}
	for _, path := range merged.Conflicts {
		report.Problems = append(report.Problems, resource.Problem{Severity: resource.Error, File: path, Message: "conflicts with " + snap.refs.Tracked + ". Update the branch"})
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
		p := r.newPass(c, &snapshot{refs: snap.refs, catalog: catalog, proposed: pr.Head}, Options{}, false)
		if p.focus = differences(snap.catalog.For(c.Name), p.set); len(p.focus) > 0 {
			p.err = p.preview(ctx)
			p.addTo(&report)
			touches = true
		}
	}
	return report, touches || len(report.Problems) > 0
}

func (s *source) loadMerge(ctx context.Context, tracked, head string) (merge.Result, *manifest.Catalog, error) {
	if _, err := s.git.Resolve(ctx, head); err != nil {
		return merge.Result{}, nil, err
	}
	merged, err := merge.Preview(s.git, tracked, head, func(path string) bool { return manifest.Reads(s.clusters, path) })
	if err != nil {
		return merged, nil, err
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
func (p *pass) preview(ctx context.Context) error {
	if err := p.begin(); err != nil {
		return err
	}
	if err := p.takeStock(ctx); err != nil {
		return err
	}
	due, rest := p.partition()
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
