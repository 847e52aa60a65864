package review

import (
	"context"
	"maps"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

func (d *Desk) undone(key resource.Key) resource.Values {
	if e := d.Record.Get(key).Entry; e != nil {
		return e.Undone
	}
	return nil
}

// tendReverted looks after the review of what was undone, and reports whether it needs a new one.
func (d *Desk) tendReverted(ctx context.Context, s Subject) (needsNew bool) {
	slot, undone := d.revertedSlot(s.Key), d.undone(s.Key)
	switch r := slot.get(); {
	case r == nil:
		return len(undone) > 0
	case r.State == record.Withdrawing:
		d.end(slot, obsoleteComment)
	case r.State != record.Open && len(undone) > 0:
		return true
	case r.State != record.Open:
		d.end(slot, "")
	case d.taken(r.Branch):
		d.sayEdited(slot, d.plainTitle("Reverted", s), "- **Close** changes nothing.\n", "")
	case len(undone) == 0:
		d.end(slot, obsoleteComment)
	case !maps.Equal(undone, r.Shown) || !d.knownToFit(r):
		d.showUndone(ctx, s)
	}
	return false
}

func (d *Desk) openReverted(ctx context.Context, s Subject) {
	if d.startInTurn(ctx, d.revertedSlot(s.Key), s.Key, "reverted") {
		d.showUndone(ctx, s)
	}
}

func (d *Desk) showUndone(ctx context.Context, s Subject) {
	if s.Definition == nil {
		return // on its way out
	}
	slot := d.revertedSlot(s.Key)
	if c, err := d.revertedContent(s, d.undone(s.Key), slot.get().Since); err != nil {
		d.fail(err)
	} else {
		d.show(ctx, slot, c, func() {})
	}
}
