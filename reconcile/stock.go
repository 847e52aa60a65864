package reconcile

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"topicsync/gitsource/manifest"
	"topicsync/provider"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file lines up what Git defines, what the record has and what the cluster lists. It walks sorted
// lists side by side, because at a hundred thousand resources nearly every look-up in a map misses the processor's cache.

// stock is what there is at the start of a pass.
type stock struct {
	provider.Inventory
	// defined holds, in order, what is defined and in scope. undefined holds the rest of what is listed.
	defined   []defined
	undefined []resource.Key
	// onlyDefinedRecorded spares a search of the record for what is not defined.
	onlyDefinedRecorded bool
	// endpoints holds each with the reason, if any, why its resources are left alone.
	endpoints []provider.Listed
	// folded maps each listed name's folded form to the name, once it is needed.
	folded map[resource.Key]string
}

// defined is a definition, and what the record and the cluster have of it.
type defined struct {
	*resource.Definition
	item   record.Item
	listed bool
	// quiet is its status once a quick read has found nothing to look into.
	quiet plan.Status
}

// takeStock lists the cluster, and halts whatever part of it is not the one in the record.
func (p *pass) takeStock(ctx context.Context) (*stock, error) {
	inventory, err := p.list(ctx)
	if err != nil && p.Address != "" && ctx.Err() == nil {
		return nil, fmt.Errorf("cannot read the cluster at %s: %w", p.Address, err)
	} else if err != nil {
		return nil, err
	}
	s := &stock{Inventory: inventory, defined: p.sorted.with(p.Cluster.inScope, p.set, p.record)}
	rest, recorded := inventory.Keys, 0
	for i := range s.defined {
		d := &s.defined[i]
		for ; len(rest) > 0 && rest[0].Compare(d.Key) < 0; rest = rest[1:] {
			s.undefined = append(s.undefined, rest[0])
		}
		if d.listed = len(rest) > 0 && rest[0] == d.Key; d.listed {
			rest = rest[1:]
		}
		if d.item != (record.Item{}) {
			recorded++
		}
	}
	s.undefined, s.onlyDefinedRecorded = append(s.undefined, rest...), recorded == p.record.Len()
	s.endpoints, err = p.checkEndpoints(ctx, s)
	return s, err
}

// find returns nil for a resource that is not defined.
func (s *stock) find(key resource.Key) *defined {
	if i, found := slices.BinarySearchFunc(s.defined, key, func(d defined, key resource.Key) int { return d.Compare(key) }); found {
		return &s.defined[i]
	}
	return nil
}

func (s *stock) listed(key resource.Key) bool {
	_, found := slices.BinarySearchFunc(s.Keys, key, resource.Key.Compare)
	return found
}

// stopped says why a resource's endpoint is left alone in this pass, or returns nil.
func (s *stock) stopped(key resource.Key) error {
	for _, e := range s.endpoints {
		if e.Err != nil && e.Serves(key) {
			return e.Err
		}
	}
	return nil
}

// inTheWay returns the listed name that the cluster cannot hold a new one beside, or "".
func (s *stock) inTheWay(key resource.Key) string {
	fold := func(k resource.Key) resource.Key {
		return resource.Key{Kind: k.Kind, Name: resource.KindNamed(k.Kind).Fold(k.Name)}
	}
	if s.folded == nil {
		s.folded = make(map[resource.Key]string, len(s.Keys))
		for _, existing := range s.Keys {
			if folded := fold(existing); existing.Name > s.folded[folded] {
				s.folded[folded] = existing.Name
			}
		}
	}
	if other := s.folded[fold(key)]; other != key.Name {
		return other
	}
	return ""
}

// sortedDefinitions is a set's definitions in order, kept for as long as the set is the same.
type sortedDefinitions struct {
	set      *manifest.Set
	inScope  []defined
	excluded []*resource.Definition
	// use sums those in scope, by team.
	use map[string]resource.Use
	// The items are those of the record at tip, if current.
	tip     string
	current bool
}

// with returns a copy of those in scope, each with what the record has of it.
func (s *sortedDefinitions) with(inScope func(resource.Key) bool, set *manifest.Set, rec *record.Record) []defined {
	if s.set != set {
		*s = sortedDefinitions{set: set, inScope: make([]defined, 0, len(set.Definitions)), use: map[string]resource.Use{}}
		for _, def := range slices.SortedFunc(maps.Values(set.Definitions), func(a, b *resource.Definition) int { return a.Compare(b.Key) }) {
			if inScope(def.Key) {
				if s.inScope = append(s.inScope, defined{Definition: def}); def.Team != "" {
					s.use[def.Team] = s.use[def.Team].Plus(resource.UseOf(def.Kind, def.Fields))
				}
			} else {
				s.excluded = append(s.excluded, def)
			}
		}
	}
	if rec.Unsaved() || !s.current || s.tip != rec.Tip() {
		for i := range s.inScope {
			s.inScope[i].item = rec.Get(s.inScope[i].Key)
		}
		s.tip, s.current = rec.Tip(), !rec.Unsaved()
	}
	return slices.Clone(s.inScope)
}

// listing is a cluster's last keys, sorted, with a digest that takes no account of their order.
type listing struct {
	keys   []resource.Key
	digest uint64
}

var listingSeed = maphash.MakeSeed()

// list is the provider's List, with the cluster's name on each singleton. Its keys
// are in order and must not be modified. They are sorted again only if they have changed.
func (c *cluster) list(ctx context.Context) (provider.Inventory, error) {
	inventory, err := c.Provider.List(ctx)
	if err != nil {
		return inventory, err
	}
	var digest uint64
	for i, key := range inventory.Keys {
		if key.Name == "" && isSingleton(key) {
			inventory.Keys[i].Name = c.Name
		}
		digest += maphash.Comparable(listingSeed, key)
	}
	if digest != c.listing.digest {
		slices.SortFunc(inventory.Keys, resource.Key.Compare)
		c.listing = listing{slices.Compact(inventory.Keys), digest}
	}
	inventory.Keys = c.listing.keys
	return inventory, nil
}
