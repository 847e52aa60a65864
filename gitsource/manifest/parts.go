package manifest

import (
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// partFormat is a format whose documents are parts: each adds fields to a resource that another document defines.
type partFormat struct {
	// kinds lists the kinds of resource that can have such parts.
	kinds []*resource.Kind
	// signs lists words, any of which shows that a broken file may hold such a part.
	signs []string
	// holds reports whether a field is one that parts hold.
	holds func(field string) bool
	// revise changes a part that holds some of the changed fields, and may take
	// on others. It returns the changes that are left for other documents.
	revise func(d draft, part *document, changes resource.Values) (resource.Values, error)
	// create returns the text of new parts for a definition, which is in d, and the stem of a name for their file.
	create func(d draft, key resource.Key, fields resource.Fields) (stem, text string)
}

var partFormats = []*partFormat{pulsarPermissions, topicctlACLParts, jikkouQuotaParts}

// withParts adds to a definition the fields of its parts. One with an error fails
// the whole, since leaving its fields out would pass for their removal.
func (r resolution) withParts(p placed, parts []placed) resolution {
	if r.failure != nil || len(parts) == 0 {
		return r
	}
	def, holders := *r.definition, map[string]placed{}
	def.Fields = maps.Clone(def.Fields)
	for _, part := range parts {
		if part.base.failure != nil {
			return resolution{failure: new(part.locate(*part.base.failure)), problems: r.problems}
		}
		for _, name := range sortedKeys(part.base.fields) {
			value := part.base.fields[name]
			if other, taken := def.Fields[name]; taken && other != value {
				first, inPart := holders[name]
				if !inPart {
					first = p
				}
				problem := part.problem(resource.Error, part.base.lines[name], "%s of %s has one value at %s and another at %s. Keep it in one", shown(name), shownKey(p.Key), first, part)
				return resolution{failure: &problem, problems: append(r.problems, problem)}
			}
			def.Fields[name], holders[name] = value, part
			if part.keptAs != "" {
				put(&def.Kept, name, part.keptAs)
			}
		}
	}
	r.definition = &def
	return r
}

// orphanWarning is for a part whose resource is not defined. To define it from
// the part alone would create it, with every other field left to chance.
func orphanWarning(part placed) resource.Problem {
	return part.problem(resource.Warning, part.line, "this document has no effect, because %s is not defined for its cluster. Add a definition of it", shownKey(part.Key))
}

// freezeForBrokenParts fails each definition that a broken file may hold a part of:
// those that it names or, if it names none, all that are in the parts' own tool's format.
func (s *Set) freezeForBrokenParts(parts *partFormat) {
	for _, f := range s.broken {
		if f.words != nil && !slices.ContainsFunc(parts.signs, f.mentions) {
			continue
		}
		var named, possible []placed
		for _, p := range s.sources {
			if !slices.Contains(parts.kinds, resource.KindNamed(p.Kind)) {
				continue
			}
			if f.mentions(p.Name) {
				named = append(named, p)
			}
			if p.format.parts == parts {
				possible = append(possible, p)
			}
		}
		if len(named) == 0 || f.unnamedPart {
			named = append(named, possible...)
		}
		for _, p := range named {
			if s.Definitions[p.Key] != nil {
				problem := newProblem(resource.Error, 0, "this file has an error and may hold a part of %s, which is left as it is. Fix the error", shownKey(p.Key))
				problem.File = f.Path
				s.invalidate(p.Key, p, problem)
			}
		}
	}
}
