package plan

import (
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// situation is an Input as the planner sees it. Its methods only read.
type situation struct {
	Input
	kind    *resource.Kind
	ignored []string
	// entry is the record as planned so far.
	entry *Entry
	// whole is Live with its implied values still in it.
	whole resource.Live
}

func newSituation(in Input) situation {
	s := situation{Input: in, kind: resource.KindNamed(in.Kind), ignored: in.Defaults.IgnoreFields, entry: in.Entry}
	// For a kind that is nothing but its fields, Git's naming it is enough for it to exist.
	s.Live.Found = in.Live.Found || in.Definition != nil && s.kind.Notional && in.Live.Unreadable == ""
	s.whole, s.Live = s.Live, s.withoutImplied(s.Live, in.Entry)
	if in.Definition != nil && len(in.Definition.IgnoreFields) > 0 {
		s.ignored = slices.Concat(s.ignored, in.Definition.IgnoreFields)
	}
	return s
}

// untouched spots, without copying anything, the case that nearly every resource
// is in on nearly every pass. The full rule would come to the same step.
func (s *situation) untouched() bool {
	e, def := s.Entry, s.Definition
	if e == nil || def == nil || !e.AtRest() || e.Standing != Owned || def.Unmanaged ||
		!s.Live.Found || s.Live.Unreadable != "" || s.Live.Leftover != "" || len(s.Live.Frozen)+len(s.Live.Unfit) > 0 ||
		e.ID != s.Live.ID || e.File != def.File || e.Partial != def.Partial || !slices.Equal(e.Granted, def.Granted) || !maps.Equal(e.Kept, def.Kept) || !slices.Equal(e.Ignored, s.ignored) ||
		!def.Fields.Equal(e.Declared) || !e.Declared.Equal(e.Echoed) {
		return false
	}
	matched := 0
	for name, live := range s.Live.Fields {
		if echoed, ok := e.Echoed[name]; ok && echoed == live {
			matched++
		} else if s.tracks(name) {
			return false
		}
	}
	return matched == len(e.Echoed)
}

// tracks reports whether a field is ours to compare.
func (s *situation) tracks(name string) bool {
	if s.granted(name) {
		return true
	} else if s.Definition.Partial { // but for what a definition that is being deleted has left
		return s.entry != nil && s.entry.Declared[name] != ""
	} else if resource.IgnoresField(s.ignored, name) {
		return false
	}
	if _, declared := s.Definition.Fields[name]; declared {
		return true
	}
	field := s.kind.Field(name)
	if field.Transient && s.entry != nil {
		_, wasDeclared := s.entry.Declared[name]
		return wasDeclared
	}
	return !field.Intrinsic && !field.Transient
}

func (s *situation) fieldNames() []string {
	names := slices.Collect(maps.Keys(s.entry.Intent))
	names = slices.AppendSeq(names, maps.Keys(s.entry.Drift))
	names = slices.AppendSeq(names, maps.Keys(s.entry.Rejected))
	for _, fields := range []resource.Fields{s.Definition.Fields, s.entry.Declared, s.entry.Echoed, s.Live.Fields} {
		names = slices.AppendSeq(names, maps.Keys(fields))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == resource.Exists })
}

// wanted returns Git's value. An override that was there at creation or
// adoption, and that Git has never declared, stands in for one.
func (s *situation) wanted(name string) (v resource.Value, undeclared bool) {
	if git := s.Definition.Fields.Get(name); git.IsSet || s.entry.Declared.Get(name).IsSet {
		return git, false
	}
	return s.entry.Echoed.Get(name), true
}

// echoes reports whether the cluster has said that it holds a value, in its own form.
func (s *situation) echoes(name string, v resource.Value) bool {
	return s.Live.Matches[name] && s.Definition != nil && s.Definition.Fields.Get(name) == v
}

func (s *situation) neverReported(field *resource.Field) bool {
	return field.Inherits && !s.Live.InEffect(field.Name).IsSet
}

func (s *situation) mayAdopt() bool {
	if s.Definition.Adopt != nil {
		return *s.Definition.Adopt
	}
	return s.Defaults.Adopt
}

func oneOf(field *resource.Field, values []resource.Value, v resource.Value) bool {
	return slices.ContainsFunc(values, func(other resource.Value) bool { return field.Equal(other, v) })
}
