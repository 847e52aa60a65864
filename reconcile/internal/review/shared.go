package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file gives many resources with the same hand change one review. Each keeps its own copy
// of that in the record, so a merge or a close means for each what it would have meant alone.

// sharedSlot keeps the copies alike. A member that has just joined is shown nothing until the
// review has been published with it, so that closing an earlier version restores nothing of its.
func (rs *Reviews) sharedSlot(members []resource.Key) slot {
	return slot{
		get: func() (r *record.Review) {
			for i := 0; i < len(members) && (r == nil || r.Shown == nil); i++ {
				r = cmp.Or(rs.Record.Get(members[i]).Proposal, r)
			}
			return r
		},
		set: func(r *record.Review) {
			for _, key := range members {
				rs.Record.Update(key, func(item *record.Item) {
					joining := r != nil && r.Pending && (item.Proposal == nil || item.Proposal.Shown == nil)
					if item.Proposal = r; joining {
						item.Proposal = new(*r)
						item.Proposal.Shown = nil
					}
				})
			}
		},
	}
}

// members returns the members of each shared review, by branch.
func (rs *Reviews) members() map[string][]resource.Key {
	byBranch := map[string][]resource.Key{}
	for _, key := range rs.Record.InReview().Select(func(_ resource.Key, item record.Item) bool { return item.Proposal != nil && item.Proposal.Shared != "" }) {
		branch := rs.Record.Get(key).Proposal.Branch
		byBranch[branch] = append(byBranch[branch], key)
	}
	return byBranch
}

// changeID is the same for the same hand change to resources of one kind.
func changeID(kind string, drift resource.Values) string {
	parts := []string{kind}
	for _, name := range drift.Names() {
		parts = append(parts, name, fmt.Sprint(drift[name]))
	}
	return digest(parts...)
}

// tendShared looks after the shared reviews. It takes from waiting those that join one, and adds those that need another.
func (rs *Reviews) tendShared(ctx context.Context, waiting []Planned) []Planned {
	members := rs.members()
	for _, branch := range slices.Sorted(maps.Keys(members)) {
		var read []Planned
		for _, key := range members[branch] {
			if s, ok := rs.planned(key); ok {
				read = append(read, s)
			}
		}
		switch slot := rs.sharedSlot(members[branch]); {
		case len(read) == 0:
		case slot.get().State == record.Withdrawing:
			rs.end(slot, sharedEndedComment(read, slot.get()))
		case slot.get().State == record.Open:
			waiting = rs.tendOpenShared(ctx, members[branch], read, waiting)
		default:
			waiting = append(waiting, rs.tendEndedShared(ctx, members[branch], read)...)
		}
	}
	return waiting
}

func (rs *Reviews) tendOpenShared(ctx context.Context, members []resource.Key, read, waiting []Planned) []Planned {
	slot := rs.sharedSlot(members)
	r := slot.get()
	alike := func(s Planned) bool { return changeID(s.Kind, rs.drift(s)) == r.Shared }
	staying := slices.DeleteFunc(slices.Clone(read), func(s Planned) bool { return !alike(s) })
	if rs.taken(r.Branch) {
		if !rs.findUnconfirmed(ctx, slot) {
			rs.sayEdited(slot, inert.Line("Drift on "+rs.Cluster+": many resources"), editedSharedFacts(len(staying), len(members)), "")
		}
		for _, s := range read {
			if !alike(s) || rs.Record.Get(s.Key).Proposal.Shown == nil {
				rs.Notes[s.Key] = "A person has pushed to its review, so that is no longer updated."
			}
		}
		return waiting
	}
	joining := slices.DeleteFunc(slices.Clone(waiting), func(s Planned) bool { return !alike(s) })
	switch {
	case len(staying)+len(joining) == 0 && len(read) == len(members):
		rs.end(slot, sharedEndedComment(read, r))
	case len(staying)+len(joining) == 0:
		for _, s := range read {
			if len(rs.drift(s)) > 0 {
				rs.Notes[s.Key] = "It gets a new review once the others in its shared one can be read."
			}
		}
	case len(joining) > 0 || len(staying) < len(read) || !rs.knownToFit(r):
		shown := rs.share(ctx, *r, members, slices.Concat(staying, joining), 1)
		return slices.DeleteFunc(waiting, func(s Planned) bool { return shown[s.Key] })
	}
	return waiting
}

// tendEndedShared lets go of each member that has nothing more to hear of the review, and returns those that need another.
func (rs *Reviews) tendEndedShared(ctx context.Context, members []resource.Key, read []Planned) (needNew []Planned) {
	r := rs.sharedSlot(members).get()
	var leaving []resource.Key
	var unrestored []Planned
	for _, s := range read {
		switch drift := rs.drift(s); {
		case len(drift) > 0 && rs.outlived(s, rs.Record.Get(s.Key).Proposal, drift):
			leaving, needNew = append(leaving, s.Key), append(needNew, s)
		case len(drift) > 0:
		case r.State == record.Rejected && s.Step.Entry != nil && len(s.Step.Entry.Rejected) > 0:
			unrestored = append(unrestored, s)
		default:
			leaving = append(leaving, s.Key)
		}
	}
	staying := slices.DeleteFunc(slices.Clone(members), func(key resource.Key) bool {
		_, leaves := slices.BinarySearchFunc(leaving, key, resource.Key.Compare)
		return leaves
	})
	if len(staying) == 0 {
		comment := ""
		if r.State == record.Rejected || r.State == record.Merged && rs.isOpen(ctx, r) {
			comment = sharedEndedComment(read, r)
		}
		// If this fails its branch is an orphan, and is cleared as one.
		rs.unleased, rs.clearing[r.Branch] = true, true
		rs.unsent = append(rs.unsent, func(ctx context.Context) error { return rs.clear(ctx, *r, comment) })
	}
	rs.sharedSlot(leaving).set(nil)
	// Now that no review shows it, drift has to last for drift.grace again.
	needNew = slices.DeleteFunc(needNew, func(s Planned) bool { return len(rs.drift(s)) == 0 })
	if text := unrestoredComment(unrestored, r.EndedBy); text != "" {
		rs.tell(rs.sharedSlot(staying), heldSubject, text)
	} else if r.State == record.Dismissed && len(staying) > 0 {
		rs.tell(rs.sharedSlot(staying), outcomeSubject, dismissedComment("PATTERN", rs.taken(r.Branch)))
	}
	return needNew
}

// openShared starts a review for those that can share one, and returns them.
func (rs *Reviews) openShared(ctx context.Context, alike []Planned) map[resource.Key]bool {
	r := record.Review{State: record.Open, Since: rs.Now, Pending: true, Shared: changeID(alike[0].Kind, rs.drift(alike[0]))}
	members := rs.members()
	for hash := r.Shared; r.Branch == "" || rs.Refs.Tips[r.Branch] != "" && !rs.isOrphan(r.Branch, members) || members[r.Branch] != nil; hash = digest(hash) {
		r.Branch = rs.folder("drift") + "/many-" + hash[:8]
	}
	return rs.share(ctx, r, nil, alike, 2)
}

// isOrphan reports whether a branch is ours from before the record was lost, and so can be taken over.
func (rs *Reviews) isOrphan(branch string, members map[string][]resource.Key) bool {
	return members[branch] == nil && !rs.clearing[branch] && !rs.taken(branch)
}

// share has a review show those of some resources that can be edited, if there are enough, and returns them.
// Its other members leave only once it no longer shows them, since until then a merge would bring their values.
func (rs *Reviews) share(ctx context.Context, r record.Review, members []resource.Key, alike []Planned, fewest int) map[resource.Key]bool {
	slices.SortFunc(alike, func(a, b Planned) int { return a.Compare(b.Key) })
	drift := rs.drift(alike[0])
	c, alike, err := rs.sharedContent(alike, drift)
	if rs.fail(err); err != nil || len(alike) < fewest {
		if err == nil && len(members) > 0 {
			rs.end(rs.sharedSlot(members), "These definitions can no longer be edited together, so each gets a pull request of its own.")
		}
		return nil
	}
	shown, everyone := map[resource.Key]bool{}, slices.Clone(members)
	for _, s := range alike {
		shown[s.Key] = true
		if own := rs.Record.Get(s.Key).Proposal; own == nil || own.Branch != r.Branch {
			rs.Record.Amend(s.Key, func(e *plan.Entry) { e.Rejected = nil })
			rs.proposalSlot(s.Key).set(nil)
			everyone, r.Pending = append(everyone, s.Key), true
		}
		c.trailers += rs.offerValues(s.Key, drift)
	}
	slot := rs.sharedSlot(everyone)
	slot.set(&r)
	rs.show(ctx, slot, c, func() {
		leaving := slices.DeleteFunc(slices.Clone(everyone), func(key resource.Key) bool { return shown[key] })
		rs.sharedSlot(leaving).set(nil)
		for _, key := range leaving {
			if s, read := rs.planned(key); read && len(rs.drift(s)) > 0 {
				rs.Notes[key] = "It has left a shared review, and gets its own in the next pass."
			}
		}
	})
	return shown
}
