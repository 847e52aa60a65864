package review

import (
	"context"
	"maps"
	"slices"

	"topicsync/reconcile/internal/inert"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// drift returns the drifted values that a proposal should show now.
func (rs *Reviews) drift(s Planned) resource.Values {
	item, values := rs.Record.Get(s.Key), resource.Values{}
	if item.Entry == nil || s.OnDrift() == resource.Ignore {
		return values
	}
	for name, seen := range item.Entry.Drift {
		shown, isShown := resource.Value{}, false
		if item.Proposal != nil {
			shown, isShown = item.Proposal.Shown[name]
		}
		left := slices.ContainsFunc(s.Step.Diffs, func(diff plan.Diff) bool { return diff.Field == name && diff.Outcome == plan.Drift })
		switch {
		case s.Live.Frozen[name]+s.Live.WhyUnread(name) != "" && isShown && item.Proposal.State == record.Open:
			values[name] = shown
		case left && (isShown || rs.ripe(seen.Since)):
			values[name] = seen.Value
		case left:
			rs.Notes[s.Key] = "Its review waits for drift.proposeAfter."
		}
	}
	return values
}

// tendProposal looks after a resource's proposal, and reports whether it needs a new one.
func (rs *Reviews) tendProposal(ctx context.Context, s Planned) (needsNew bool) {
	slot, drift := rs.proposalSlot(s.Key), rs.drift(s)
	r := slot.get()
	switch {
	case r == nil:
		return len(drift) > 0
	case r.State == record.Withdrawing:
		rs.end(slot, endedComment(s, r))
	case r.State == record.Open:
		rs.tendOpenProposal(ctx, s, drift)
	case len(drift) > 0:
		return rs.outlived(s, r, drift)
	case r.State == record.Merged && rs.isOpen(ctx, r):
		rs.end(slot, endedComment(s, r)) // Git has its values some other way
	case r.State != record.Rejected:
		rs.end(slot, "")
	case s.Step.Entry == nil || len(s.Step.Entry.Rejected) == 0:
		rs.end(slot, endedComment(s, r))
	case s.Step.Status == plan.Blocked || s.Step.Entry.Refusal != nil:
		rs.tell(slot, heldSubject, heldComment(s, r.EndedBy))
	}
	return false
}

func (rs *Reviews) tendOpenProposal(ctx context.Context, s Planned, drift resource.Values) {
	slot := rs.proposalSlot(s.Key)
	r := slot.get()
	switch taken := rs.taken(r.Branch); {
	case taken && r.Number == 0 && rs.Forge != nil:
		// They pushed before our pull request was confirmed. If there is one, it can still be merged.
		slot.amend(func(r *record.Review) {
			if r.Number, _ = rs.openFrom(ctx, r.Branch); r.Number == 0 {
				r.State = record.Dismissed
			}
		})
	case taken && !maps.Equal(drift, r.Shown):
		rs.Notes[s.Key] = "A person has pushed to its review, so that is no longer updated."
		rs.sayEdited(slot, rs.plainTitle("Drift", s), editedFacts(s, drift), handsOffComment(s, drift))
	case taken:
		rs.sayEdited(slot, rs.plainTitle("Drift", s), editedFacts(s, drift), "")
	case len(drift) == 0:
		rs.end(slot, endedComment(s, r))
	case !maps.Equal(drift, r.Shown) || !rs.knownToFit(r):
		rs.propose(ctx, s, drift)
	}
}

// outlived reports whether drift that is still there after its review ended needs a new review.
func (rs *Reviews) outlived(s Planned, r *record.Review, drift resource.Values) bool {
	var shown int
	for name, v := range drift {
		if shows(r, name, v) {
			shown++
		}
	}
	switch all := shown == len(drift); {
	case r.State == record.Merged && !r.Note:
		return shown == 0 || !rs.justEnded[r.Branch] // the merge may be newer than our fetch
	case r.State == record.Merged && all:
		rs.Notes[s.Key] = "Its note was merged. Edit the definition by hand to match, or run: topicsync sync --restore " + inert.Word(s.Name)
	case all && s.Definition.Unmanaged:
		rs.Notes[s.Key] = "Its review was closed, and managed: false means that nothing is restored. Edit the definition to match."
	case all && r.State == record.Dismissed:
		rs.Notes[s.Key] = "Its review was closed without a decision. Reopen it, edit the definition, or run: topicsync sync --restore " + inert.Word(s.Name)
		rs.tell(rs.proposalSlot(s.Key), outcomeSubject, dismissedComment(s, rs.taken(r.Branch)))
	case r.State == record.Dismissed && r.Told != digest(dismissedComment(s, true)) && rs.taken(r.Branch):
		rs.comment(r.Number, outcomeSubject, "Someone had pushed to this branch, so closing it has restored nothing. The drift has changed since, and gets a new pull request.", func() {})
		return true
	default:
		return true
	}
	return false
}

func (rs *Reviews) openProposal(ctx context.Context, s Planned) {
	drift := rs.drift(s)
	if !rs.startInTurn(ctx, rs.proposalSlot(s.Key), s.Key, "drift") {
		return
	}
	// The new proposal takes over what a close could not restore.
	rs.Record.Amend(s.Key, func(e *plan.Entry) {
		for name, v := range e.Rejected {
			if _, underWay := e.Intent[name]; !underWay {
				drift[name] = v
			}
		}
		e.Rejected = nil
	})
	rs.propose(ctx, s, drift)
}

// propose records the values as offered before anyone can merge them.
func (rs *Reviews) propose(ctx context.Context, s Planned, drift resource.Values) {
	rs.Record.Amend(s.Key, func(e *plan.Entry) {
		for name, v := range drift {
			e.Offer(name, v)
		}
		rs.rememberOffers(s.Key, e)
	})
	if c, err := rs.proposalContent(s, drift); err != nil {
		rs.fail(err)
	} else {
		for _, name := range drift.Names() {
			c.trailers += offerTrailer + offerID(rs.Cluster, s.Key, name, drift[name]) + "\n"
		}
		rs.show(ctx, rs.proposalSlot(s.Key), c, func() {})
	}
}
