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
	awaiting := resource.Values{}
	for name, seen := range item.Entry.Drift {
		shown, isShown := resource.Value{}, false
		if item.Proposal != nil {
			shown, isShown = item.Proposal.Shown[name]
		}
		has := func(outcome plan.Outcome) bool {
			return slices.ContainsFunc(s.Step.Diffs, func(diff plan.Diff) bool { return diff.Field == name && diff.Outcome == outcome })
		}
		left := has(plan.Drift)
		_, closed := item.Entry.Rejected[name]
		switch {
		case closed && (s.Held != "" || has(plan.Block)):
			awaiting[name] = seen.Value
		case s.Live.Frozen[name]+s.Live.WhyUnread(name) != "" && isShown && item.Proposal.State == record.Open:
			values[name] = shown
		case left && (isShown || rs.ripe(seen.Since)):
			values[name] = seen.Value
		case left:
			rs.Notes[s.Key] = "Its review waits for drift.proposeAfter."
		}
	}
	if len(values) > 0 { // a new review takes the place of a close that has yet to take effect
		maps.Copy(values, awaiting)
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
	case s.Held != "":
		rs.tell(slot, heldSubject, waitingComment(s.Held))
	case s.Step.Status == plan.Blocked || s.Step.Entry.Refusal != nil:
		rs.tell(slot, heldSubject, heldComment(s, r.EndedBy))
	}
	return false
}

func (rs *Reviews) tendOpenProposal(ctx context.Context, s Planned, drift resource.Values) {
	slot := rs.proposalSlot(s.Key)
	r := slot.get()
	switch taken := rs.taken(r.Branch); {
	case taken && rs.findUnconfirmed(ctx, slot):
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

// findUnconfirmed is for a branch that a person pushed to before our pull request was confirmed, and reports
// whether this is one. If there is a pull request, it can still be merged.
func (rs *Reviews) findUnconfirmed(ctx context.Context, s slot) bool {
	if s.get().Number != 0 || rs.Forge == nil {
		return false
	}
	s.amend(func(r *record.Review) {
		if r.Number, _ = rs.openFrom(ctx, r.Branch); r.Number == 0 {
			r.State = record.Dismissed
		}
	})
	return true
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
		if r.Shared == "" {
			rs.tell(rs.proposalSlot(s.Key), outcomeSubject, dismissedComment(inert.Word(s.Name), rs.taken(r.Branch)))
		}
	case r.State == record.Dismissed && r.Shared == "" && r.Told != digest(dismissedComment(inert.Word(s.Name), true)) && rs.taken(r.Branch):
		const text = "Someone had pushed to this branch, so closing it has restored nothing. The drift has changed since, and gets a new pull request."
		if slot := rs.proposalSlot(s.Key); r.Told != digest(text) {
			rs.comment(r.Number, outcomeSubject, text, func() {
				if now := slot.get(); now != nil && now.State == record.Dismissed { // the new one waits its turn
					slot.amend(func(r *record.Review) { r.Told = digest(text) })
				}
			})
		}
		return true
	default:
		return true
	}
	return false
}

func (rs *Reviews) openProposal(ctx context.Context, s Planned) bool {
	drift := rs.drift(s)
	if !rs.startFor(ctx, rs.proposalSlot(s.Key), s.Key, "drift") {
		return false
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
	return true
}

func (rs *Reviews) propose(ctx context.Context, s Planned, drift resource.Values) {
	trailers := rs.offerValues(s.Key, drift)
	c, err := rs.proposalContent(s, drift)
	if c.trailers = trailers; err != nil {
		rs.fail(err)
	} else {
		rs.show(ctx, rs.proposalSlot(s.Key), c, func() {})
	}
}

// offerValues records values as offered before anyone can merge them, and returns the trailers that name them.
func (rs *Reviews) offerValues(key resource.Key, drift resource.Values) (trailers string) {
	rs.Record.Amend(key, func(e *plan.Entry) {
		for _, name := range drift.Names() {
			e.Offer(name, drift[name])
			trailers += offerTrailer + offerID(rs.Cluster, key, name, drift[name]) + "\n"
		}
		rs.rememberOffers(key, e)
	})
	return trailers
}
