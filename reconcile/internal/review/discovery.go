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

func (d *Desk) ripe(since time.Time) bool {
	return d.ProposeAfter == 0 || d.Now.Sub(since) >= d.ProposeAfter
}

func (d *Desk) findings() []resource.Key {
	return d.Record.InReview().Select(func(_ resource.Key, item record.Item) bool { return item.Found != nil })
}

func (d *Desk) amendFinding(key resource.Key, change func(*record.Found)) {
	d.Record.Update(key, func(item *record.Item) {
		if item.Found != nil {
			found := *item.Found
			change(&found)
			item.Found = &found
		}
	})
}

// takeDiscoveryVerdict marks all that was shown as not to be offered again.
// What was merged loses the mark as it is adopted.
func (d *Desk) takeDiscoveryVerdict() {
	if state := d.Record.Discovery.State; state != record.Merged && state != record.Rejected {
		return
	}
	for _, key := range d.findings() {
		if item := d.Record.Get(key); item.Found.Shown != "" {
			d.amendFinding(key, func(f *record.Found) { f.Shown = "" })
			d.Record.Update(key, func(item *record.Item) { item.Left = item.Entry == nil })
		}
	}
}

func (d *Desk) tendDiscovery(ctx context.Context, found Discovery) {
	if found.Partial {
		return
	}
	offer := map[resource.Key]string{}
	for key, def := range found.Definitions {
		if f := d.Record.Get(key).Found; f != nil && (f.Shown != "" || d.lasted(f.Since)) {
			offer[key] = Fingerprint(&def)
		}
	}
	shown := map[resource.Key]string{}
	for key, item := range d.Record.InReview() {
		if item.Found != nil && item.Found.Shown != "" {
			shown[key] = item.Found.Shown
		}
	}
	slot, same := d.discoverySlot(), maps.Equal(offer, shown)
	switch r := slot.get(); {
	case r != nil && r.State == record.Open && d.taken(r.Branch):
		d.sayEdited(slot, inert.Line("Adopt resources found on "+d.Cluster), editedDiscoveryFacts, "")
	case r != nil && (len(offer) == 0 || r.State == record.Withdrawing):
		d.markShown(nil)
		comment := ""
		if r.State == record.Open || r.State == record.Withdrawing {
			comment = nothingFoundComment
		}
		d.end(slot, comment)
	case len(offer) == 0, r != nil && same && (r.State == record.Dismissed || r.State == record.Open && d.knownToFit(r)):
	case r != nil && r.State == record.Open, d.start(ctx, slot, d.folder("discover")):
		d.offer(ctx, found, offer)
	default:
		d.Log.Warn("discovery waits until the review of this branch, which a person has pushed to, has ended", "branch", d.folder("discover"))
	}
}

// offer records the definitions as offered before anyone can merge them.
func (d *Desk) offer(ctx context.Context, found Discovery, offer map[resource.Key]string) {
	var defs []resource.Definition
	for _, key := range resource.SortedKeys(offer) {
		defs = append(defs, found.Definitions[key])
		d.NoteOffered(&defs[len(defs)-1])
	}
	if c, err := d.discoveryContent(defs); err != nil {
		d.fail(err)
	} else {
		c.trailers = offerTrailer + DiscoveryID(d.Cluster) + "\n"
		d.show(ctx, d.discoverySlot(), c, func() { d.markShown(offer) })
	}
}

// DiscoveryID stands, in a commit's message, for all the files that a cluster's discovery adds.
func DiscoveryID(cluster string) string { return digest("discovery", cluster) }

// NoteOffered records that a discovery offers, or offered, a definition.
func (d *Desk) NoteOffered(def *resource.Definition) {
	d.Record.Update(def.Key, func(item *record.Item) { item.Found = cmp.Or(item.Found, &record.Found{Since: d.Now}) })
	d.amendFinding(def.Key, func(f *record.Found) {
		if fingerprint := Fingerprint(def); !slices.Contains(f.Offered, fingerprint) {
			f.Offered = append(slices.Clone(f.Offered), fingerprint)
		}
	})
}

func (d *Desk) markShown(offer map[resource.Key]string) {
	for _, key := range d.findings() {
		d.amendFinding(key, func(f *record.Found) { f.Shown = offer[key] })
	}
}

// retiredFinding returns a finding that offers no more than the discovery shows.
func (d *Desk) retiredFinding(key resource.Key, item record.Item) *record.Found {
	f, r := item.Found, d.Record.Discovery
	if f == nil || !d.foundAll || d.blind || r != nil && (r.Pending || r.State == record.Withdrawing) {
		return f
	}
	_, stillFound := d.found[key]
	switch {
	case d.waiting(key, item): // gone or not, so that its batch is cleared in one commit
	case f.Shown == "" && !stillFound:
		return nil
	case f.Shown == "" && len(f.Offered) > 0:
		return &record.Found{Since: f.Since}
	case len(f.Offered) > 1:
		return &record.Found{Since: f.Since, Shown: f.Shown, Offered: []string{f.Shown}}
	}
	return f
}
