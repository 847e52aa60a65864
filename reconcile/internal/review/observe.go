package review

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Observe carries people's merges, closes and labels into the record. It sends nothing.
func (rs *Reviews) Observe(ctx context.Context) {
	rs.justEnded, rs.edited = map[string]bool{}, map[string]bool{}
	reviewed := func(_ resource.Key, item record.Item) bool { return item.Proposal != nil || item.Reverted != nil }
	members, decided := rs.members(), map[string]bool{}
	for _, branch := range slices.Sorted(maps.Keys(members)) {
		decided[branch] = rs.observe(ctx, rs.sharedSlot(members[branch]))
	}
	for _, key := range rs.Record.InReview().Select(reviewed) {
		if s := rs.proposalSlot(key); s.get() != nil && (decided[s.get().Branch] || s.get().Shared == "" && rs.observe(ctx, s)) {
			rs.Record.Amend(key, func(e *plan.Entry) { takeVerdict(key, e, s.get()) })
		}
		rs.observeLabel(ctx, key)
		if s := rs.revertedSlot(key); rs.observe(ctx, s) && s.get().State != record.Open {
			rs.Record.Amend(key, func(e *plan.Entry) {
				maps.DeleteFunc(e.Undone, func(name string, v resource.Value) bool { return shows(s.get(), name, v) })
			})
		}
	}
	teams, _ := rs.Record.Discoveries()
	for _, team := range teams {
		if rs.observe(ctx, rs.discoverySlot(team)) {
			rs.takeDiscoveryVerdict(team)
		}
	}
}

func takeVerdict(key resource.Key, e *plan.Entry, r *record.Review) {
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
			} else if resource.KindNamed(key.Kind).Field(name).Opaque || v.Text == resource.Hidden { // nor what a secret is now
				e.Echoed.Put(name, v)
			}
		}
	}
}

func shows(r *record.Review, name string, v resource.Value) bool {
	shown, ok := r.Shown[name]
	return ok && shown == v
}

// observe brings a review's state up to date, and reports whether it changed.
func (rs *Reviews) observe(ctx context.Context, s slot) bool {
	before := s.get()
	if before == nil {
		return false
	}
	defer func() { rs.noteEdits(ctx, s.get()) }()
	if before.State == record.Withdrawing || before.State == record.Merged {
		return false
	}
	after := *before
	if rs.Forge != nil {
		rs.observePullRequest(ctx, &after)
	}
	if after.State == record.Open && after.Head != "" {
		rs.observeBranch(ctx, &after)
	}
	s.set(&after)
	rs.justEnded[after.Branch] = before.State == record.Open && after.State != record.Open
	return after.State != before.State
}

func (rs *Reviews) observePullRequest(ctx context.Context, r *record.Review) {
	open, ok := rs.listOpen(ctx)
	if !ok || r.Number == 0 {
		return
	}
	listed := slices.ContainsFunc(open, func(pr forge.PullRequest) bool { return pr.Number == r.Number })
	if listed == (r.State == record.Open) {
		return
	}
	pr, err := rs.Forge.Get(ctx, r.Number)
	switch {
	case errors.Is(err, forge.ErrNotFound) || err == nil && pr.State == forge.Open && pr.Branch != r.Branch:
		r.Number, r.URL = 0, "" // the repository has moved to another forge
		return
	case err != nil:
		rs.postpone(err)
		return
	case pr.State == forge.Open:
		r.State = record.Open
	case r.State != record.Open: // the list was behind
	case pr.State == forge.Merged:
		rs.noteMerged(r, pr.Head)
	case pr.State == forge.Rejected:
		if err := rs.noteClosed(ctx, r, pr.Head); err != nil {
			rs.postpone(err)
			return
		}
	default:
		r.State = record.Dismissed
	}
	r.EndedBy = pr.EndedBy
}

// noteMerged keeps the commit that was merged, since after a squash nothing else says that a person's work on the branch is safe.
func (rs *Reviews) noteMerged(r *record.Review, merged string) {
	if r.State = record.Merged; merged == rs.Refs.Tips[r.Branch] && merged != "" {
		r.Head = merged
	}
}

// noteClosed takes a person's close for a rejection only if it was of what the review shows.
func (rs *Reviews) noteClosed(ctx context.Context, r *record.Review, closed string) error {
	rejected := closed == r.Head
	if !rejected && !r.Pending {
		o, err := rs.originOf(ctx, closed)
		if err != nil && !errors.Is(err, gitsource.ErrNotFound) {
			return err
		}
		// Declining a discovery writes nothing, so it holds whatever was done to the branch.
		rejected = !o.untouched && (o.patch != "" || rs.isDiscovery(r.Branch))
	}
	// If the edit was undone since the last pass, the body still says that a close restores nothing.
	if r.State = record.Dismissed; rejected && (r.Told == "" || rs.isDiscovery(r.Branch)) {
		r.State = record.Rejected
	}
	return nil
}

// observeBranch sees a merge made with plain Git and, without a forge, a deletion.
func (rs *Reviews) observeBranch(ctx context.Context, r *record.Review) {
	merged, known, err := rs.landed(ctx, r)
	switch {
	case err != nil:
		rs.postpone(err)
	case merged != "":
		rs.noteMerged(r, merged)
	case rs.Forge != nil || rs.Refs.Tips[r.Branch] != "":
	case known && (r.Shared == "" || !r.Pending):
		r.State = record.Rejected
	default: // a force-push may have taken its merge away, or it may no longer have shown every member
		r.State = record.Dismissed
	}
}

// landed returns the review's commit if the tracked branch has taken it or, as after a squash
// or a rebase, has had its files at any time since. Unless known, "" may be for lack of history.
func (rs *Reviews) landed(ctx context.Context, r *record.Review) (merged string, known bool, err error) {
	if rs.Memory.fits[r.Head] == rs.Refs.Head() {
		return "", true, nil
	}
	since, err := rs.History.Between(ctx, r.Base, rs.Refs.Head())
	if err != nil || slices.Contains(since.Commits, r.Head) {
		return r.Head, true, err
	}
	tip, wanted := rs.Refs.Tips[r.Branch], map[string]string{r.File: r.FileID}
	if merged = cmp.Or(tip, r.Head); tip != "" || r.Shared != "" {
		if wanted, err = rs.filesOn(ctx, merged); tip == "" && errors.Is(err, gitsource.ErrNotFound) {
			return "", false, nil
		} else if err != nil {
			return "", false, err
		}
	}
	// Files may have been dropped from a shared review before it was merged and its branch deleted.
	enough := len(wanted)
	if tip == "" {
		enough = 1
	}
	line := since.Line
	if checked := slices.Index(line, rs.Memory.fits[r.Head]); checked >= 0 {
		line = line[:checked]
	}
	if had, err := rs.everHad(ctx, line, wanted, enough); !had {
		return "", since.Known, err
	}
	return merged, true, nil
}

// filesOn returns the ID of each file that a branch changes, or "" for one that it removes.
func (rs *Reviews) filesOn(ctx context.Context, tip string) (map[string]string, error) {
	o, err := rs.originOf(ctx, tip)
	if err != nil {
		return nil, err
	}
	changes, err := rs.History.Changes(ctx, o.base, tip)
	files := map[string]string{}
	for _, change := range changes {
		files[change.Path] = change.After.ID
	}
	return files, err
}

// everHad reports whether some commits, newest first, brought about enough of the files at once.
func (rs *Reviews) everHad(ctx context.Context, line []string, wanted map[string]string, enough int) (bool, error) {
	have := map[string]bool{}
	for _, id := range slices.Backward(line) {
		changes, err := rs.History.Changed(ctx, id)
		if err != nil {
			return false, err
		}
		for _, change := range changes {
			if id, matters := wanted[change.Path]; matters && id == change.After.ID {
				have[change.Path] = true
			} else {
				delete(have, change.Path)
			}
		}
		if len(have) >= max(enough, 1) {
			return true, nil
		}
	}
	return false, nil
}

func (rs *Reviews) observeLabel(ctx context.Context, key resource.Key) {
	item := rs.Record.Get(key)
	awaited := item.Proposal != nil && item.Proposal.State == record.Rejected &&
		item.Entry != nil && len(item.Entry.Rejected) > 0 && !item.Entry.Confirmed
	if !awaited || rs.Forge == nil || rs.postponed {
		return
	}
	labelled, err := rs.Forge.confirmed(ctx)
	rs.postpone(err)
	if slices.Contains(labelled, item.Proposal.Number) {
		rs.Record.Amend(key, func(e *plan.Entry) { e.Confirmed = true })
	}
}
