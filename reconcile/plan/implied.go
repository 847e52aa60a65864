package plan

import (
	"slices"

	"topicsync/reconcile/resource"
)

// withoutImplied takes out of live the values that are there only because they
// travel with another. It needs no memory of our writes, so a crash changes nothing.
func (p *planner) withoutImplied(live resource.Live, e *Entry) resource.Live {
	if len(live.Implied) == 0 || p.Definition == nil {
		return live
	}
	if e == nil {
		e = &Entry{}
	}
	view := live
	view.Fields, view.Inherited = cloned(live.Fields), cloned(live.Inherited)
	for name, text := range live.Fields {
		if p.isFiller(name, live, e) && p.isCarried(name, live, e) {
			delete(view.Fields, name)
			view.Inherited[name] = text
		}
	}
	return view
}

// isFiller reports whether a value is implied, and is not one that Git or the record speaks of.
func (p *planner) isFiller(name string, live resource.Live, e *Entry) bool {
	if !live.Implied[name] {
		return false
	}
	field, value := p.kind.Field(name), live.Fields.Get(name)
	w, announced := e.Intent[name]
	if field.Equal(p.Definition.Fields.Get(name), value) || oneOf(field, w.To, value) {
		return false
	}
	return !e.Echoed.Get(name).IsSet || announced && slices.Contains(w.To, resource.Value{})
}

// isCarried reports whether another field of its group accounts for a filler.
// A group of nothing but fillers was set by someone, or has yet to be reset.
func (p *planner) isCarried(name string, live resource.Live, e *Entry) bool {
	group := p.kind.Field(name).Group
	for other := range live.Fields {
		if other == name || group == "" || p.kind.Field(other).Group != group {
			continue
		}
		if !p.isFiller(other, live, e) || e.Echoed.Get(other).IsSet && !e.Echoed.Get(name).IsSet {
			return true
		}
	}
	return group == ""
}

// takesFillersAlong reports whether resetting a field can discard data through
// the implied values that go with it, and that then give way to inherited ones.
func (p *planner) takesFillersAlong(reset *resource.Field) bool {
	for name := range p.whole.Implied {
		field, before, after := p.kind.Field(name), p.whole.Fields.Get(name), p.whole.Inherited.Get(name)
		hidden := field.Group != "" && field.Group == reset.Group && !p.Live.Fields.Get(name).IsSet
		if hidden && field.Discards != nil && !field.Equal(before, after) && field.Discards(before, after) && p.discardsUnder(field.DiscardsUnder) {
			return true
		}
	}
	return false
}
