package reconcile

import (
	"context"
	"fmt"
	"slices"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// halt is why a cluster is left alone until someone rebinds it.
type halt string

func (h halt) Error() string { return string(h) }

// checkIdentity halts a cluster that does not look like the one in the record.
// Carrying on would recreate everything on the wrong cluster, or propose to remove it all.
func (p *pass) checkIdentity(ctx context.Context) error {
	recorded, live := p.record.ClusterID, p.inventory.ClusterID
	replaced := recorded != "" && live != "" && recorded != live
	rebind := p.opts.Rebind == p.Name
	advice := "so nothing is done on it. Check its address; if it really was replaced, rebuild it from Git with: topicsync sync --rebind " + p.Name
	if replaced && !rebind {
		return halt(fmt.Sprintf("The cluster's ID is %s, but the record is of %s, %s", live, recorded, advice))
	}
	if replaced {
		p.forget(p.record.All().Select(func(resource.Key, record.Item) bool { return true }))
	}
	vanished, owned, err := p.vanished(ctx, rebind)
	switch {
	case err != nil:
		return err
	case rebind:
		p.forget(vanished)
	case p.isMass(len(vanished), owned):
		return halt(fmt.Sprintf("%d of the %d resources that topicsync manages vanished at once, %s", len(vanished), owned, advice))
	}
	if live != "" {
		p.record.ClusterID = live
	}
	return nil
}

func (p *pass) isMass(vanished, owned int) bool { return vanished > p.MaxDeletes && 2*vanished > owned }

// vanished returns the defined resources that are newly gone or, for a rebind, all that are.
func (p *pass) vanished(ctx context.Context, rebind bool) (gone []resource.Key, owned int, err error) {
	if !slices.ContainsFunc(p.members, func(m member) bool { return !m.listed && m.item.Entry != nil }) {
		return nil, 0, nil
	}
	var missing []resource.Key
	for key, item := range p.record.All() {
		e := item.Entry
		if e == nil || e.Standing != plan.Owned || isSingleton(key) || !rebind && isNotional(key) {
			continue
		}
		_, known := e.Drift[resource.Exists]
		if _, ours := e.Intent[resource.Exists]; (known || ours) && !rebind {
			continue
		}
		if owned++; !p.listed(key) && p.definition(key) != nil {
			missing = append(missing, key)
		}
	}
	if !rebind && !p.isMass(len(missing), owned) {
		return nil, owned, nil
	}
	slices.SortFunc(missing, resource.Key.Compare)
	lives, err := p.read(ctx, missing)
	var unreadable bool
	for i, live := range lives {
		if live.Unreadable != "" {
			unreadable = true
		} else if !live.Found && (live.Lapsed == "" || rebind) {
			gone = append(gone, missing[i])
		}
	}
	if unreadable && len(gone) > 0 && !rebind && !p.isMass(len(gone), owned) {
		// Taking these now as single deletions would let the rest slip through later.
		err = fmt.Errorf("most of what topicsync manages is missing from the cluster's listing, and only %d of it could be confirmed gone", len(gone))
	}
	return gone, owned, err
}

// isNotional picks out what cannot vanish, and so says nothing about the cluster either way.
func isNotional(key resource.Key) bool {
	kind := resource.KindNamed(key.Kind)
	return kind != nil && kind.Notional
}

// forget drops what the record knows of the resources, but not their reviews, which must be ended.
func (p *pass) forget(keys []resource.Key) {
	for _, key := range keys {
		p.record.Update(key, func(item *record.Item) { item.Entry = nil })
		if m := p.member(key); m != nil {
			m.item.Entry = nil
		}
	}
}
