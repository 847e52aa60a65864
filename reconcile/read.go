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
func (p *pass) read(ctx context.Context, keys []resource.Key, removals map[resource.Key]plan.Removal) ([]resource.Live, error) {
	wanted := make([]provider.Want, len(keys))
	for i, key := range keys {
		wanted[i] = provider.Want{Key: key, Deleting: removals[key].Delete && removals[key].Hold == ""}
		if def := p.definition(key); def != nil {
			wanted[i].Declared, wanted[i].Texts = def.Fields, def.Texts
		}
		if e := p.record.Get(key).Entry; e != nil {
			wanted[i].Recorded = e.Declared
		}
	}
	lives, err := p.ask(ctx, provider.Query{Wanted: wanted, Careful: true})
	p.keepValues(wanted, lives)
	return lives, err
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

func (p *pass) input(w work, key resource.Key, def *resource.Definition, item record.Item, live resource.Live) plan.Input {
	in := plan.Input{
		Key: key, Definition: def, Removal: w.removals[key], Entry: item.Entry, Live: live, Reverted: w.reverted[key],
		Defaults: plan.Defaults{OnDrift: p.OnDrift, Adopt: p.Adopt, IgnoreFields: p.IgnoreFields},
		Restore:  p.restores(key), Now: p.reviews.Now,
	}
	if def != nil && item.Found != nil {
		in.Discovered = slices.Contains(item.Found.Offered, review.Fingerprint(def))
	}
	if def != nil && !live.Found {
		if other := w.inTheWay(key); other != "" {
			in.Obstacle = fmt.Sprintf("The cluster has %s, and cannot hold %s beside it. Use that name, or a different one.", other, key.Name)
		}
	}
	return in
}

// quickRead is a look at all that is at rest, and at what is undefined.
type quickRead struct {
	// suspects deserve a careful read. remarkable are in sync, with something to say about them.
	suspects   []resource.Key
	remarkable planned
	// lives holds what was read of each of undefined, and then of left.
	undefined, left []resource.Key
	lives           []resource.Live
}

// readQuickly also marks in the stock each definition that needs no more than that.
func (p *pass) readQuickly(ctx context.Context, w work, undefined, left []resource.Key) (quickRead, error) {
	wanted := make([]provider.Want, 0, len(w.atRest)+len(undefined))
	for _, d := range w.atRest {
		wanted = append(wanted, provider.Want{Key: d.Key, Declared: d.Fields})
	}
	for _, key := range slices.Concat(undefined, left) {
		wanted = append(wanted, provider.Want{Key: key})
	}
	lives, err := p.ask(ctx, provider.Query{Wanted: wanted})
	if err != nil {
		return quickRead{}, err
	}
	p.keepValues(wanted, lives)
	quick := quickRead{remarkable: planned{}, undefined: undefined, left: left, lives: slices.Clone(lives[len(w.atRest):])}
	for i, d := range w.atRest {
		in := p.input(w, d.Key, d.Definition, d.item, lives[i])
		switch step := plan.Decide(in); {
		case step.Entry != in.Entry || step.Status != plan.InSync && step.Status != plan.Unmanaged:
			quick.suspects = append(quick.suspects, d.Key)
		case len(step.Notes)+len(step.Warnings) > 0:
			quick.remarkable[d.Key] = &review.Planned{Input: in, Step: step}
		default:
			d.quiet = step.Status
		}
	}
	return quick, nil
}
