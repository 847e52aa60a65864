package plan

import (
	"slices"

	"topicsync/reconcile/resource"
)

// withoutImplied takes out of live the values that are there only because they
// travel with another. It needs no memory of our writes, so a crash changes nothing.
func (s *situation) withoutImplied(live resource.Live, e *Entry) resource.Live {
	if len(live.Implied) == 0 || s.Definition == nil {
		return live
	}
	if e == nil {
		e = &Entry{}
	}
	view := live
	view.Fields, view.Inherited = cloned(live.Fields), cloned(live.Inherited)
	for name, text := range live.Fields {
		if s.isFiller(name, live, e) && s.isCarried(name, live, e) {
			delete(view.Fields, name)
			view.Inherited[name] = text
		}
	}
	return view
}

// isFiller reports whether a value is implied, and is not one that Git or the record speaks of.
func (s *situation) isFiller(name string, live resource.Live, e *Entry) bool {
	if !live.Implied[name] {
		return false
	}
	field, value := s.kind.Field(name), live.Fields.Get(name)
	w, announced := e.Intent[name]
	if field.Equal(s.Definition.Fields.Get(name), value) || oneOf(field, w.To, value) {
		return false
	}
	return !e.Echoed.Get(name).IsSet || announced && slices.Contains(w.To, resource.Value{})
}

// isCarried reports whether another field of its group accounts for a filler.
// A group of nothing but fillers was set by someone, or has yet to be reset.
func (s *situation) isCarried(name string, live resource.Live, e *Entry) bool {
	group := s.kind.Field(name).Group
	for other := range live.Fields {
		if other == name || group == "" || s.kind.Field(other).Group != group {
			continue
		}
		if !s.isFiller(other, live, e) || e.Echoed.Get(other).IsSet && !e.Echoed.Get(name).IsSet {
			return true
		}
	}
	return group == ""
}
