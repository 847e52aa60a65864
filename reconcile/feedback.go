package reconcile

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/checks"
	"topicsync/reconcile/internal/review"
)

// Feedback is what a writing pass tells people in the forge, beside its reviews.
type Feedback struct {
	Statuses forge.Statuses
	// Commits gives each applied commit a status for each cluster.
	Commits bool
	// Plans gives each open pull request a status and, if it touches definitions, its plan. Forks includes theirs.
	Plans, Forks bool
	// PageURL is the status page's public address, if it has one. Statuses then link to it.
	PageURL string
	// Render makes a plan into a comment, and Hide takes secrets out of any text.
	Render func(Report) string
	Hide   func(string) string
	// Notebook keeps what has been said between processes. Losing it costs requests, never a duplicate.
	Notebook Notebook
}

// Notebook is a disposable file.
type Notebook interface {
	// Load returns nothing if it is missing.
	Load() []byte
	Save(data []byte) error
}

// Refused returns the first status or plan that the forge refused in the notebook's last pass, or "".
func (f *Feedback) Refused() string { return checks.Refused(f.Notebook.Load()) }

// feedback is one writing pass's Feedback. It is nil if there is none to give.
type feedback struct {
	*Feedback
	r        *Reconciler
	checks   *checks.Checks
	notebook []byte
	begun    sync.WaitGroup
}

// beginFeedback marks the commit beside the pass, so that a slow forge delays no deploy.
func (r *Reconciler) beginFeedback(ctx context.Context, commit string, clusters []*cluster) *feedback {
	if r.cfg.Feedback == nil || r.cfg.Forge == nil {
		return nil
	}
	f := &feedback{Feedback: r.cfg.Feedback, r: r, notebook: r.cfg.Feedback.Notebook.Load()}
	f.checks = checks.Begin(checks.Config{Forge: r.cfg.Forge, Statuses: f.Statuses, Prefix: r.cfg.BranchPrefix, PageURL: f.PageURL, Hide: f.Hide, Now: r.cfg.Clock.Now}, f.notebook)
	f.begun.Go(func() {
		for i := 0; i < len(clusters) && f.Commits && commit != ""; i++ {
			f.checks.Applying(ctx, commit, clusters[i].Name)
		}
	})
	if r.cfg.Serial {
		f.begun.Wait()
	}
	return f
}

// conclude says how the commit fared and what each pull request would do.
func (f *feedback) conclude(ctx context.Context, snap *snapshot, opts Options, report *Report) {
	if f == nil {
		return
	}
	if f.begun.Wait(); ctx.Err() != nil {
		return
	}
	for _, c := range report.Clusters {
		if f.Commits && !c.deferred && snap != nil {
			f.checks.Applied(ctx, report.Commit, c.Name, func() checks.Outcome {
				outcome := deployed(*report, c, func() *blame { return f.blameSince(ctx, snap, c.Name) })
				outcome.Interrupted = report.Interrupted
				return outcome
			})
		}
	}
	// One cluster's plan would pass for the whole, so those are left to a pass over all of them.
	if f.Plans && snap != nil && snap.commit != "" && (opts.Cluster == "" || len(f.r.clusters) == 1) {
		f.checks.Plans(ctx, func() (checks.Pulls, error) { return f.pulls(ctx, *snap, report.Holds) })
	}
	notebook, outage := f.checks.End()
	if !slices.Equal(notebook, f.notebook) {
		if err := f.Notebook.Save(notebook); err != nil {
			f.r.cfg.Log.Warn("cannot note what was said in the forge", "error", err)
		}
	}
	if refused := checks.Refused(notebook); refused != "" {
		report.fail("%s", refused)
	}
	if outage != nil && ctx.Err() == nil {
		report.fail("statuses and plans will catch up later: %v", outage)
		report.Interrupted = true
	}
}

// pulls returns what there is to plan, or nothing if the tracked branch has moved on.
func (f *feedback) pulls(ctx context.Context, snap snapshot, holds []Held) (pulls checks.Pulls, err error) {
	open, err := snap.forge.Current(ctx)
	if err != nil {
		return pulls, err
	}
	pulls.Open = slices.DeleteFunc(slices.Clone(open), func(pr forge.PullRequest) bool { return pr.Base != snap.refs.Tracked || pr.Fork && !f.Forks })
	for _, branch := range slices.Sorted(maps.Keys(snap.refs.Queued)) {
		pulls.Open = append(pulls.Open, forge.PullRequest{Branch: branch, Head: snap.refs.Queued[branch]})
	}
	if snap.refs, err = f.r.cfg.Git.Cached(); err != nil || snap.refs.Head() != snap.commit { // with this pass's own pushes
		return pulls, err
	}
	inputs := []any{snap.commit}
	for _, h := range holds {
		inputs = append(inputs, h.Cluster, h.Pattern, h.String())
	}
	for i := 0; i < len(f.r.clusters) && len(pulls.Open) > 0 && err == nil; i++ {
		c, contents := f.r.clusters[i], []string(nil)
		contents, err = c.store.Contents(snap.refs.Tips[c.store.Branch])
		inputs = append(inputs, c.Name, contents)
	}
	pulls.Inputs, pulls.Plan = inputs, func(ctx context.Context, pr forge.PullRequest) checks.Plan { return f.plan(ctx, &snap, pr) }
	return pulls, err
}

func (f *feedback) plan(ctx context.Context, snap *snapshot, pr forge.PullRequest) checks.Plan {
	report, wanted := f.r.preview(ctx, snap, pr)
	// Our own pull requests say all this in their bodies, until a person edits them.
	if wanted && !pr.Fork && strings.HasPrefix(pr.Branch, f.r.cfg.BranchPrefix+"/") {
		edited, err := review.Edited(ctx, f.r.cfg.Git, snap.history, snap.commit, pr.Head)
		wanted, report.Interrupted = edited && err == nil, report.Interrupted || err != nil
	}
	provisional := slices.ContainsFunc(report.Resources, func(res Resource) bool { return res.awaitsReaders })
	return checks.Plan{Outcome: merging(report), Comment: f.Render(report), Wanted: wanted, Provisional: provisional}
}
