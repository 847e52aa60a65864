package review

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

// Discovery is what a pass found on the cluster and not in Git.
type Discovery struct {
	Definitions map[resource.Key]resource.Definition
	// Internal counts what is left out because its name looks internal.
	Internal int
	// Partial says that something on offer could not be read, so the offer must stay as it is.
	Partial bool
}

// Fingerprint is the same for definitions that say the same.
func Fingerprint(def *resource.Definition) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(def.Fields)) {
		parts = append(parts, name, def.Fields[name])
	}
	if def.Unmanaged {
		parts = append(parts, "unmanaged")
	}
	return digest(parts...)
}

func (rs *Reviews) ripe(since time.Time) bool {
	return rs.ProposeAfter == 0 || rs.Now.Sub(since) >= rs.ProposeAfter
}

func (rs *Reviews) findings() []resource.Key {
	return rs.Record.InReview().Select(func(_ resource.Key, item record.Item) bool { return item.Found != nil })
}

func (rs *Reviews) amendFinding(key resource.Key, change func(*record.Found)) {
	rs.Record.Update(key, func(item *record.Item) {
		if item.Found != nil {
			found := *item.Found
			change(&found)
			item.Found = &found
		}
	})
}

// takeDiscoveryVerdict marks all that was shown as not to be offered again.
// What was merged loses the mark as it is adopted.
func (rs *Reviews) takeDiscoveryVerdict() {
	if state := rs.Record.Discovery.State; state != record.Merged && state != record.Rejected {
		return
	}
	for _, key := range rs.findings() {
		if item := rs.Record.Get(key); item.Found.Shown != "" {
			rs.amendFinding(key, func(f *record.Found) { f.Shown = "" })
			rs.Record.Update(key, func(item *record.Item) { item.Left = item.Entry == nil })
		}
	}
}

func (rs *Reviews) tendDiscovery(ctx context.Context, found Discovery) {
	if found.Partial {
		return
	}
	offer := map[resource.Key]string{}
	for key, def := range found.Definitions {
		if f := rs.Record.Get(key).Found; f != nil && (f.Shown != "" || rs.lasted(f.Since)) {
			offer[key] = Fingerprint(&def)
		}
	}
	shown := map[resource.Key]string{}
	for key, item := range rs.Record.InReview() {
		if item.Found != nil && item.Found.Shown != "" {
			shown[key] = item.Found.Shown
		}
	}
	slot, same := rs.discoverySlot(), maps.Equal(offer, shown)
	switch r := slot.get(); {
	case r != nil && r.State == record.Open && rs.taken(r.Branch):
		rs.sayEdited(slot, inert.Line("Adopt resources found on "+rs.Cluster), editedDiscoveryFacts, "")
		maps.DeleteFunc(offer, func(key resource.Key, _ string) bool { return shown[key] != "" })
		rs.Waiting = len(offer)
	case r != nil && (len(offer) == 0 || r.State == record.Withdrawing):
		rs.markShown(nil)
		comment := ""
		if r.State == record.Open || r.State == record.Withdrawing {
			comment = nothingFoundComment
		}
		rs.end(slot, comment)
	case len(offer) == 0, r != nil && same && (r.State == record.Dismissed || r.State == record.Open && rs.knownToFit(r)):
	case r != nil && r.State == record.Open, rs.start(ctx, slot, rs.folder("discover")):
		rs.offer(ctx, found, offer)
	default:
		rs.Log.Warn("discovery waits until the review of this branch, which a person has pushed to, has ended", "branch", rs.folder("discover"))
	}
}

// offer records the definitions as offered before anyone can merge them.
func (rs *Reviews) offer(ctx context.Context, found Discovery, offer map[resource.Key]string) {
	var defs []resource.Definition
	for _, key := range resource.SortedKeys(offer) {
		defs = append(defs, found.Definitions[key])
		rs.noteOffered(&defs[len(defs)-1])
	}
	if c, err := rs.discoveryContent(defs, found.Internal); err != nil {
		rs.fail(err)
	} else {
		c.trailers = offerTrailer + discoveryID(rs.Cluster) + "\n"
		rs.show(ctx, rs.discoverySlot(), c, func() { rs.markShown(offer) })
	}
}

// discoveryID stands, in a commit's message, for all the files that a cluster's discovery adds.
func discoveryID(cluster string) string { return digest("discovery", cluster) }

// noteOffered records that a discovery offers, or offered, a definition.
func (rs *Reviews) noteOffered(def *resource.Definition) {
	rs.Record.Update(def.Key, func(item *record.Item) { item.Found = cmp.Or(item.Found, &record.Found{Since: rs.Now}) })
	rs.amendFinding(def.Key, func(f *record.Found) {
		if fingerprint := Fingerprint(def); !slices.Contains(f.Offered, fingerprint) {
			f.Offered = append(slices.Clone(f.Offered), fingerprint)
		}
	})
}

func (rs *Reviews) markShown(offer map[resource.Key]string) {
	for _, key := range rs.findings() {
		rs.amendFinding(key, func(f *record.Found) { f.Shown = offer[key] })
	}
}

// retiredFinding returns a finding that offers no more than the discovery shows.
func (rs *Reviews) retiredFinding(key resource.Key, item record.Item) *record.Found {
	f, r := item.Found, rs.Record.Discovery
	if f == nil || !rs.foundAll || rs.postponed || r != nil && (r.Pending || r.State == record.Withdrawing) {
		return f
	}
	_, stillFound := rs.found[key]
	switch {
	case rs.waiting(key, item): // gone or not, so that its batch is cleared in one commit
	case f.Shown == "" && !stillFound:
		return nil
	case f.Shown == "" && len(f.Offered) > 0:
		return &record.Found{Since: f.Since}
	case len(f.Offered) > 1:
		return &record.Found{Since: f.Since, Shown: f.Shown, Offered: []string{f.Shown}}
	}
	return f
}
