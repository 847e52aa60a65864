package review

import (
	"context"
	"maps"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

func (rs *Reviews) undone(key resource.Key) resource.Values {
	if e := rs.Record.Get(key).Entry; e != nil {
		return e.Undone
	}
	return nil
}

// tendReverted looks after the review of what was undone, and reports whether it needs a new one.
func (rs *Reviews) tendReverted(ctx context.Context, s Planned) (needsNew bool) {
	slot, undone := rs.revertedSlot(s.Key), rs.undone(s.Key)
	switch r := slot.get(); {
	case r == nil:
		return len(undone) > 0
	case r.State == record.Withdrawing:
		rs.end(slot, obsoleteComment)
	case r.State != record.Open && len(undone) > 0:
		return true
	case r.State != record.Open:
		rs.end(slot, "")
	case rs.taken(r.Branch):
		rs.sayEdited(slot, rs.plainTitle("Reverted", s), "- **Close** changes nothing.\n", "")
	case len(undone) == 0:
		rs.end(slot, obsoleteComment)
	case !maps.Equal(undone, r.Shown) || !rs.knownToFit(r):
		rs.showUndone(ctx, s)
	}
	return false
}

func (rs *Reviews) openReverted(ctx context.Context, s Planned) bool {
	started := rs.startFor(ctx, rs.revertedSlot(s.Key), s.Key, "reverted")
	if started {
		rs.showUndone(ctx, s)
	}
	return started
}

func (rs *Reviews) showUndone(ctx context.Context, s Planned) {
	if s.Definition == nil {
		return // on its way out
	}
	slot := rs.revertedSlot(s.Key)
	if c, err := rs.revertedContent(s, rs.undone(s.Key), slot.get().Since); err != nil {
		rs.fail(err)
	} else {
		rs.show(ctx, slot, c, func() {})
	}
}
