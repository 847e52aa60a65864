package review

import (
	"context"
	"errors"
	"maps"
	"slices"

	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Observe carries people's merges, closes and labels into the record. It sends nothing.
func (d *Desk) Observe(ctx context.Context) {
	d.justEnded = map[string]bool{}
	reviewed := func(_ resource.Key, item record.Item) bool { return item.Proposal != nil || item.Reverted != nil }
	for _, key := range d.Record.InReview().Select(reviewed) {
		if s := d.proposalSlot(key); d.observe(ctx, s) {
			d.Record.Amend(key, func(e *plan.Entry) { takeVerdict(e, s.get()) })
		}
		d.observeLabel(ctx, key)
		if s := d.revertedSlot(key); d.observe(ctx, s) && s.get().State != record.Open {
			d.Record.Amend(key, func(e *plan.Entry) {
				maps.DeleteFunc(e.Undone, func(name string, v resource.Value) bool { return shows(s.get(), name, v) })
			})
		}
	}
	if d.observe(ctx, d.discoverySlot()) {
		d.takeDiscoveryVerdict()
	}
}

func takeVerdict(e *plan.Entry, r *record.Review) {
	switch r.State {
	case record.Open: // reopened
		e.Rejected = nil
	case record.Rejected:
		e.Rejected, e.Confirmed = maps.Clone(r.Shown), false
	case record.Merged:
		if r.Pending {
			return // it is not known which of two commits was merged, so only Git's values speak
		}
		if !r.Note {
			e.Merged = maps.Clone(r.Shown)
		}
		// No edit can say that an override which Git never declared is gone, so the merge does.
		for name, v := range r.Shown {
			if !v.IsSet && !e.Declared.Get(name).IsSet {
				delete(e.Echoed, name)
			}
		}
	}
}

func shows(r *record.Review, name string, v resource.Value) bool {
	shown, ok := r.Shown[name]
	return ok && shown == v
}

// observe brings a review's state up to date, and reports whether it changed.
func (d *Desk) observe(ctx context.Context, s slot) bool {
	before := s.get()
	if before == nil || before.State == record.Withdrawing || before.State == record.Merged {
		return false
	}
	after := *before
	if d.Forge != nil {
		d.observePullRequest(ctx, &after)
	}
	if after.State == record.Open && after.Head != "" {
		d.observeBranch(&after)
	}
	s.set(&after)
	d.justEnded[after.Branch] = before.State == record.Open && after.State != record.Open
	return after.State != before.State
}

func (d *Desk) observePullRequest(ctx context.Context, r *record.Review) {
	open, ok := d.listOpen(ctx)
	if !ok || r.Number == 0 {
		return
	}
	listed := slices.ContainsFunc(open, func(pr forge.PullRequest) bool { return pr.Number == r.Number })
	if listed == (r.State == record.Open) {
		return
	}
	pr, err := d.Forge.Get(ctx, r.Number)
	switch {
	case errors.Is(err, forge.ErrNotFound) || err == nil && pr.State == forge.Open && pr.Branch != r.Branch:
		r.Number, r.URL = 0, "" // the repository has moved to another forge
		return
	case err != nil:
		d.goBlind(err)
		return
	case pr.State == forge.Open:
		r.State = record.Open
	case r.State != record.Open: // the list was behind
	case pr.State == forge.Merged:
		r.State = record.Merged
	case pr.State == forge.Rejected && pr.Head == r.Head:
		r.State = record.Rejected
	default:
		r.State = record.Dismissed
	}
	r.EndedBy = pr.EndedBy
}

// observeBranch sees a merge made with plain Git and, without a forge, a deletion.
func (d *Desk) observeBranch(r *record.Review) {
	merged, err := d.landed(r)
	switch {
	case err != nil:
		d.goBlind(err)
	case merged:
		r.State = record.Merged
	case d.Forge == nil && d.Refs.Tips[r.Branch] == "":
		r.State = record.Rejected
	}
}

// landed reports whether the tracked branch has taken the review's commit or,
// as after a squash or a rebase, has had its file in any commit since.
func (d *Desk) landed(r *record.Review) (bool, error) {
	if d.Memory.fits[r.Head] == d.Refs.Head() {
		return false, nil
	}
	if merged, err := d.inTrackedHistory(r.Head, r.Base); merged || err != nil {
		return merged, err
	}
	// Otherwise the forge says so, or the planner finds the values in Git.
	if r.File == "" || !r.Note && (d.Forge != nil || d.Refs.Tips[r.Branch] != "") {
		return false, nil
	}
	const searched = 200
	for id, n := d.Refs.Head(), 0; id != r.Base && n < searched; n++ {
		files, err := d.Git.Files(id)
		if file, _ := record.FindFile(files, r.File); err != nil || file.ID == r.FileID {
			return err == nil, err
		}
		if id, err = lineage.FirstParent(d.Git, id); id == "" {
			return false, err
		}
	}
	return false, nil
}

func (d *Desk) observeLabel(ctx context.Context, key resource.Key) {
	item := d.Record.Get(key)
	awaited := item.Proposal != nil && item.Proposal.State == record.Rejected &&
		item.Entry != nil && len(item.Entry.Rejected) > 0 && !item.Entry.Confirmed
	if !awaited || d.Forge == nil || d.blind {
		return
	}
	labelled, err := d.Forge.confirmed(ctx)
	d.goBlind(err)
	if slices.Contains(labelled, item.Proposal.Number) {
		d.Record.Amend(key, func(e *plan.Entry) { e.Confirmed = true })
	}
}
