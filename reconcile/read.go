package reconcile

import (
	"context"
	"fmt"
	"slices"

	"topicsync/provider"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file gathers what the planner needs to know about a resource.

// read reads resources carefully.
func (p *pass) read(ctx context.Context, keys []resource.Key) ([]resource.Live, error) {
	wanted, deleting := make([]provider.Want, len(keys)), p.deleting()
	for i, key := range keys {
		wanted[i] = provider.Want{Key: key, Deleting: deleting[key]}
		if def := p.definition(key); def != nil {
			wanted[i].Declared = def.Fields
		}
	}
	return p.ask(ctx, provider.Query{Wanted: wanted, Careful: true})
}

// ask returns an answer for each wanted resource, or for none.
func (c *Cluster) ask(ctx context.Context, query provider.Query) ([]resource.Live, error) {
	if len(query.Wanted) == 0 {
		return nil, nil
	}
	lives, err := c.Provider.Read(ctx, query)
	if err != nil {
		return nil, err
	} else if len(lives) != len(query.Wanted) {
		return nil, fmt.Errorf("internal error: a read of %d resources answered for %d", len(query.Wanted), len(lives))
	}
	return lives, nil
}

func (p *pass) input(key resource.Key, live resource.Live) plan.Input {
	return p.inputFor(key, p.definition(key), p.record.Get(key), live)
}

func (p *pass) inputFor(key resource.Key, def *resource.Definition, item record.Item, live resource.Live) plan.Input {
	in := plan.Input{
		Key: key, Definition: def, Removal: p.removals[key], Entry: item.Entry, Live: live, Reverted: p.reverted[key],
		Defaults: plan.Defaults{OnDrift: p.OnDrift, Adopt: p.Adopt, IgnoreFields: p.IgnoreFields},
		Restore:  slices.ContainsFunc(p.opts.Restore, func(given string) bool { return restores(given, key) }), Now: p.desk.Now,
	}
	if def != nil && item.Found != nil {
		in.Discovered = slices.Contains(item.Found.Offered, review.Fingerprint(def))
	}
	if def != nil && !live.Found {
		in.Obstacle = p.collision(key)
	}
	return in
}

// collision says which existing name is in the way of a new one, if any is.
func (p *pass) collision(key resource.Key) string {
	fold := func(k resource.Key) resource.Key {
		return resource.Key{Kind: k.Kind, Name: resource.KindNamed(k.Kind).Fold(k.Name)}
	}
	if p.folded == nil {
		p.folded, p.obstacles = make(map[resource.Key]string, len(p.inventory.Keys)), map[resource.Key]bool{}
		for _, existing := range p.inventory.Keys {
			if folded := fold(existing); existing.Name > p.folded[folded] {
				p.folded[folded] = existing.Name
			}
		}
	}
	if other := p.folded[fold(key)]; other != "" && other != key.Name {
		p.obstacles[resource.Key{Kind: key.Kind, Name: other}] = true
		return fmt.Sprintf("The cluster has %s, and cannot hold %s beside it. Use that name, or a different one.", other, key.Name)
	}
	return ""
}
