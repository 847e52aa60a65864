package plan

import (
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// This file plans the ACLs that a principal has from topics' readers and writers. Those
// are revoked when their line goes, whatever becomes of the principal's own definition.

func (s *situation) granted(name string) bool {
	_, now := slices.BinarySearch(s.Definition.Granted, name)
	if s.entry == nil || now {
		return now
	}
	_, before := slices.BinarySearch(s.entry.Granted, name)
	return before
}

// onlyRevoking reports whether a principal that Git no longer names is to lose its grants and keep the rest.
func (s *situation) onlyRevoking() bool {
	return s.Definition == nil && s.entry != nil && len(s.entry.Granted) > 0 && (s.entry.Partial || !s.Removal.Delete)
}

// changeExtent follows a principal's own definition coming or going while topics name it, and reports whether to go on.
func (p *planner) changeExtent() bool {
	e, def := p.entry, p.Definition
	switch {
	case e == nil || e.Partial == def.Partial:
	case !def.Partial: // as at an adoption, what it has besides is the baseline
		for name, text := range p.Live.Fields {
			if !p.granted(name) && p.tracks(name) {
				e.Echoed[name] = text
			}
		}
		e.Unadopted = slices.DeleteFunc(slices.Sorted(maps.Keys(def.Fields)), p.granted)
	case p.Removal.Hold != "":
		p.report(Blocked, "", "%s", p.Removal.Hold)
		return false
	case !p.Removal.Delete:
		own := func(name, _ string) bool { return !p.granted(name) }
		maps.DeleteFunc(e.Declared, own)
		maps.DeleteFunc(e.Echoed, own)
		p.report(InSync, "", "Its own definition was removed. It keeps that access, and only what topics' readers and writers give it is still managed.")
		p.happened(Happening(Release), "")
	}
	if e != nil {
		e.Partial = def.Partial
	}
	return true
}

// noteGrants keeps in the record each grant that is there, or may be.
func (p *planner) noteGrants() {
	e, def := p.entry, p.Definition
	if e == nil || def == nil || p.Entry != nil && p.Live.Unreadable != "" {
		return
	}
	if p.Entry == nil {
		e.Partial = def.Partial
	}
	lingering := slices.DeleteFunc(slices.Clone(e.Granted), func(name string) bool {
		_, announced := e.Intent[name]
		return def.Fields[name] != "" || e.Declared[name] == "" && !announced
	})
	e.Granted = slices.Sorted(slices.Values(slices.Concat(def.Granted, lingering)))
}

// releaseCompanion lets go of the describe that came with a grant whose loss has been accepted, so that the merge writes nothing.
func (p *planner) releaseCompanion(name string) {
	acl, _ := resource.ParseACL(name)
	if describe := resource.GrantField("describe", acl.Name); p.granted(name) && p.Definition.Fields[describe] == "" && p.entry.Offered[describe] == nil {
		delete(p.entry.Declared, describe)
		p.entry.Granted = slices.DeleteFunc(slices.Clone(p.entry.Granted), func(field string) bool { return field == describe })
	}
}
