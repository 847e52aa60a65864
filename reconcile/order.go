package reconcile

import (
	"context"
	"slices"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file has a write wait for what it depends on: a connector for its topic, and that topic's deletion for the connector's.

// order answers from the record, which each round of writes brings up to date.
type order struct {
	*pass
	stock *stock
	// leaving holds, for each resource, those that need it and are recorded, but no longer defined.
	leaving map[resource.Key][]resource.Key
}

func (p *pass) orderOf(s *stock, all []*review.Planned) order {
	o := order{p, s, map[resource.Key][]resource.Key{}}
	if !slices.ContainsFunc(all, func(s *review.Planned) bool { return s.Step.Action == plan.Delete }) {
		return o
	}
	for _, key := range p.record.All().Select(func(key resource.Key, item record.Item) bool { return item.Entry != nil && p.definition(key) == nil }) {
		for _, needed := range resource.KindNamed(key.Kind).Needs(p.record.Get(key).Entry.Declared) {
			o.leaving[needed] = append(o.leaving[needed], key)
		}
	}
	return o
}

// awaits returns what has to be done before a step's writes.
func (o order) awaits(s *review.Planned) []resource.Key {
	if s.Definition == nil {
		return slices.DeleteFunc(slices.Clone(o.leaving[s.Key]), func(key resource.Key) bool { return key == s.Key || o.record.Get(key).Entry == nil })
	}
	// What works already is not held up, or a connector could not be paused while its topic is in trouble.
	needs := resource.KindNamed(s.Kind).Needs
	had := needs(s.Live.Fields)
	_, newText := s.Step.Set[resource.SchemaText]
	return slices.DeleteFunc(needs(s.Definition.Fields), func(key resource.Key) bool {
		return key == s.Key || s.Live.Found && !newText && slices.Contains(had, key) || o.isThere(key)
	})
}

func (o order) isThere(key resource.Key) bool {
	def, e := o.definition(key), o.record.Get(key).Entry
	switch _, invalid := o.set.Invalid[key]; {
	case def == nil && !invalid, def != nil && def.Unmanaged:
		return true // it is someone else's to provide
	case def == nil || e == nil:
		return o.stock.listed(key)
	}
	_, creating := e.Intent[resource.Exists]
	return e.Standing != plan.Creating && !creating && e.Declared[resource.SchemaText] == def.Fields[resource.SchemaText] &&
		(!resource.KindNamed(key.Kind).Notional || len(e.Intent) == 0 && e.Refusal == nil)
}

func waitingFor(s *review.Planned, key resource.Key) string {
	if s.Definition == nil {
		return "waiting for " + key.String() + ", which needs it, to be removed first"
	}
	return "waiting for " + key.String() + ", which it needs"
}

// holdDependents holds the writes that wait for something which this pass will not do.
func (o order) holdDependents(all []*review.Planned) {
	var dependents []*review.Planned
	for _, s := range all {
		if s.Writes() && len(o.awaits(s)) > 0 {
			dependents = append(dependents, s)
		}
	}
	coming := map[resource.Key]*review.Planned{}
	for i := 0; i < len(all) && len(dependents) > 0; i++ {
		coming[all[i].Key] = all[i]
	}
	// A step that needs no write, such as an adoption or a release, is done as soon as the record has it.
	lacking := func(key resource.Key) bool {
		s := coming[key]
		return s == nil || !s.Writes() && (s.Held != "" || s.Step.Status == plan.Blocked || s.Step.Status == plan.Failed)
	}
	for again := true; again; {
		again = false
		for _, s := range dependents {
			if awaited := o.awaits(s); s.Writes() && slices.ContainsFunc(awaited, lacking) {
				withhold(s, waitingFor(s, awaited[slices.IndexFunc(awaited, lacking)]))
				again = true
			}
		}
	}
}

// applyInRounds sends each write once what it waits for is done, and holds those for which that never comes.
func (o order) applyInRounds(ctx context.Context, writes []*review.Planned) error {
	for len(writes) > 0 {
		var ready, later []*review.Planned
		for _, s := range writes {
			if len(o.awaits(s)) == 0 {
				ready = append(ready, s)
			} else {
				later = append(later, s)
			}
		}
		if writes = later; len(ready) == 0 {
			break
		} else if err := o.apply(ctx, ready); err != nil {
			return err
		}
	}
	for _, s := range writes {
		withhold(s, waitingFor(s, o.awaits(s)[0]))
		s.Step.Events = nil // they are in the record already
	}
	o.keep(ctx, writes)
	return nil
}
