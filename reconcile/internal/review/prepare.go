package review

import (
	"context"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Subject is a resource that this pass has read and planned.
type Subject struct {
	plan.Input
	Step plan.Step
}

// Prepare decides what each review should become. subject returns false for a
// resource that could not be read, whose reviews are left as they are.
func (d *Desk) Prepare(ctx context.Context, subject func(resource.Key) (Subject, bool), found Discovery) {
	d.Notes, d.subject = map[resource.Key]string{}, subject
	var subjects []Subject
	for _, key := range d.Record.InReview().Select(needsReview) {
		if s, read := subject(key); read {
			subjects = append(subjects, s)
		}
	}
	orphans := d.orphans()
	d.noteFindings(found)
	busy := len(orphans) > 0 || len(found.Definitions) > 0 || d.Record.Discovery != nil || slices.ContainsFunc(subjects, d.concernsForge)
	if !busy || d.Refs.Head() == "" {
		return
	}
	if _, ok := d.listOpen(ctx); !ok {
		return
	}

	// Ending reviews first makes room for those that wait.
	var waiting []func()
	for _, s := range subjects {
		if d.tendProposal(ctx, s) {
			waiting = append(waiting, func() { d.openProposal(ctx, s) })
		}
	}
	for _, s := range subjects {
		if d.tendReverted(ctx, s) {
			waiting = append(waiting, func() { d.openReverted(ctx, s) })
		}
	}
	d.room = d.MaxOpen - len(d.openReviews())
	for _, open := range waiting {
		open()
	}
	d.tendDiscovery(ctx, found)
	d.clearOrphans(orphans)
	d.retarget(ctx)
}

// retarget moves open pull requests over when another branch has become the tracked one.
func (d *Desk) retarget(ctx context.Context) {
	if d.Forge == nil {
		return
	}
	open, _ := d.listOpen(ctx)
	mover, can := d.Forge.Forge.(forge.Retargeter)
	for _, r := range d.openReviews(d.Record.Discovery) {
		if can && slices.ContainsFunc(open, func(pr forge.PullRequest) bool { return pr.Number == r.Number && pr.Base != d.Refs.Tracked }) {
			d.jobs = append(d.jobs, func(ctx context.Context) error { return mover.Retarget(ctx, r.Number, d.Refs.Tracked) })
		}
	}
}

func needsReview(_ resource.Key, item record.Item) bool {
	return item.Proposal != nil || item.Reverted != nil || item.Entry != nil && len(item.Entry.Drift)+len(item.Entry.Undone) > 0
}

func (d *Desk) concernsForge(s Subject) bool {
	item := d.Record.Get(s.Key)
	return item.Proposal != nil || item.Reverted != nil || len(item.Entry.Undone) > 0 || s.OnDrift() != resource.Ignore
}

// openReviews returns the open ones among the resources' reviews and some others.
func (d *Desk) openReviews(all ...*record.Review) []*record.Review {
	for _, item := range d.Record.InReview() {
		all = append(all, item.Proposal, item.Reverted)
	}
	all = slices.DeleteFunc(all, func(r *record.Review) bool { return r == nil || r.State != record.Open })
	slices.SortFunc(all, func(a, b *record.Review) int { return strings.Compare(a.Branch, b.Branch) })
	return all
}

// startInTurn starts a resource's review if there is room for it, and otherwise notes why not.
func (d *Desk) startInTurn(ctx context.Context, s slot, key resource.Key, folder string) bool {
	branch := d.folder(folder) + "/" + slug(key)
	switch {
	case d.room <= 0:
		d.Notes[key] = "Its review waits its turn, since drift.maxOpen are open."
	case !d.start(ctx, s, branch):
		d.Notes[key] = "A person has pushed to " + branch + ", so it is left alone. End that review to get a new one."
	default:
		d.room--
		return true
	}
	return false
}

// orphans returns our proposals that the record does not know, as after it was
// lost. Merging one would be taken for a commit, and write a stale value.
func (d *Desk) orphans() []string {
	tips := maps.Clone(d.Refs.Tips)
	maps.DeleteFunc(tips, func(branch, _ string) bool {
		return !strings.HasPrefix(branch, d.folder("drift")+"/") && !isFor(branch, d.folder("discover"))
	})
	if len(tips) == 0 {
		return nil
	}
	for _, item := range d.Record.InReview() {
		if item.Proposal != nil {
			delete(tips, item.Proposal.Branch)
		}
	}
	if d.Record.Discovery != nil {
		delete(tips, d.Record.Discovery.Branch)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tips)), d.taken)
}

// clearOrphans ends those that no new review has taken over.
func (d *Desk) clearOrphans(orphans []string) {
	if len(orphans) == 0 {
		return
	}
	for _, branch := range d.orphans() {
		d.unleased = true
		d.jobs = append(d.jobs, func(ctx context.Context) error {
			return d.clear(ctx, record.Review{Branch: branch, State: record.Withdrawing}, orphanComment)
		})
	}
}

// Retire forgets the values that no review offers any more. A merge may have
// slipped in just before a review changed, so it does that only if settled
// finds that the tracked branch is still where this pass saw it.
func (d *Desk) Retire(settled func() bool) {
	var changes []func()
	for key, item := range d.Record.InReview() {
		offers := item.Entry != nil && len(item.Entry.Offered)+len(item.Entry.Merged) > 0
		if !offers && item.Found == nil {
			continue
		}
		if _, read := d.subject(key); !read {
			continue // a merge may be waiting to be taken in
		}
		if offers && (item.Proposal == nil || !item.Proposal.Pending) {
			if kept := retired(item); !kept.Equal(item.Entry) {
				changes = append(changes, func() {
					d.rememberWithdrawn(key, item.Entry, kept)
					d.Record.Update(key, func(item *record.Item) { item.Entry = kept })
				})
			}
		}
		if kept := d.retiredFinding(key, item); kept != item.Found {
			changes = append(changes, func() {
				if kept == nil {
					d.noteGone(item)
				}
				d.Record.Update(key, func(item *record.Item) { item.Found = kept })
			})
		}
	}
	if len(changes) > 0 && settled() {
		for _, change := range changes {
			change()
		}
	}
}
