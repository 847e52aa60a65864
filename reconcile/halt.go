package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"topicsync/provider"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// halt is why a cluster is left alone until someone rebinds it.
type halt string

func (h halt) Error() string { return string(h) }

func isHalt(err error) bool { return errors.As(err, new(halt)) }

// checkEndpoints returns each endpoint with the reason, if any, to leave it alone. It fails if none is left to work on.
func (p *pass) checkEndpoints(ctx context.Context, s *stock) ([]provider.Listed, error) {
	endpoints := slices.Clone(s.Endpoints)
	if len(endpoints) == 0 {
		endpoints = []provider.Listed{{ID: s.ClusterID, Serves: func(resource.Key) bool { return true }}}
	}
	for i, e := range endpoints {
		if e.Place != "" {
			endpoints[i].Serves = func(key resource.Key) bool { return e.Serves(key) && p.placeOf(key) == e.Place }
		}
		if e.Err == nil {
			endpoints[i].Err = p.checkIdentity(ctx, s, endpoints[i])
		}
	}
	if slices.ContainsFunc(endpoints, func(e provider.Listed) bool { return e.Err == nil }) {
		return endpoints, nil
	}
	return endpoints, endpoints[0].Err
}

// placeOf returns the Connect cluster that the record has a resource on, or else Git.
func (p *pass) placeOf(key resource.Key) (place string) {
	if e := p.record.Get(key).Entry; e != nil {
		place = e.Declared[resource.ConnectCluster]
	}
	if def := p.definition(key); def != nil && place == "" {
		place = def.Fields[resource.ConnectCluster]
	}
	return place
}

// provisionalID is what any Redpanda answers while it starts. Earlier releases recorded it, and it names no cluster.
const provisionalID = "redpanda.initializing"

// checkIdentity halts an endpoint that does not look like the one in the record.
// Carrying on would recreate everything in the wrong place, or propose to remove it all.
func (p *pass) checkIdentity(ctx context.Context, s *stock, e provider.Listed) error {
	recorded := p.record.IDOf(e.Name)
	replaced, rebind := recorded != "" && recorded != provisionalID && e.ID != "" && recorded != e.ID, p.opts.Rebind == p.Name
	advice := "so nothing is done on it. Check its address; if it really was replaced, rebuild it from Git with: topicsync sync --rebind " + p.Name
	if replaced && !rebind {
		return halt(fmt.Sprintf("The %s's ID is %s, but the record is of %s, %s", cmp.Or(e.Name, "cluster"), e.ID, recorded, advice))
	}
	if replaced {
		p.forget(s, p.record.All().Select(func(key resource.Key, _ record.Item) bool { return e.Serves(key) }))
	}
	vanished, owned, err := p.vanished(ctx, s, e.Serves, rebind)
	switch {
	case err != nil:
		return err
	case rebind:
		p.forget(s, vanished)
	case p.isMass(len(vanished), owned):
		return halt(fmt.Sprintf("%d of the %d resources that topicsync manages vanished at once, %s", len(vanished), owned, advice))
	}
	if e.ID != "" {
		p.record.SetID(e.Name, e.ID)
	}
	return nil
}

func (p *pass) isMass(vanished, owned int) bool { return vanished > p.MaxDeletes && 2*vanished > owned }

// vanished returns the defined resources that are newly gone or, for a rebind, all that are.
func (p *pass) vanished(ctx context.Context, s *stock, serves func(resource.Key) bool, rebind bool) (gone []resource.Key, owned int, err error) {
	if !slices.ContainsFunc(s.defined, func(d defined) bool { return !d.listed && d.item.Entry != nil }) {
		return nil, 0, nil
	}
	var missing []resource.Key
	for key, item := range p.record.All() {
		e := item.Entry
		if e == nil || !serves(key) || e.Standing != plan.Owned || isSingleton(key) || !rebind && isNotional(key) {
			continue
		}
		_, known := e.Drift[resource.Exists]
		if _, ours := e.Intent[resource.Exists]; (known || ours) && !rebind {
			continue
		}
		if owned++; !s.listed(key) && p.definition(key) != nil {
			missing = append(missing, key)
		}
	}
	if !rebind && !p.isMass(len(missing), owned) {
		return nil, owned, nil
	}
	slices.SortFunc(missing, resource.Key.Compare)
	lives, err := p.read(ctx, missing, nil)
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
func (p *pass) forget(s *stock, keys []resource.Key) {
	for _, key := range keys {
		p.record.Update(key, func(item *record.Item) { item.Entry = nil })
		if d := s.find(key); d != nil {
			d.item.Entry = nil
		}
	}
}
