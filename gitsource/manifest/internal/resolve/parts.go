package resolve

import (
	"maps"
	"slices"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/reconcile/resource"
)

// withParts adds to a definition the fields of its parts. One with an error fails
// the whole, since leaving its fields out would pass for their removal.
func (r Result) withParts(p Placed, parts []Placed) Result {
	if r.Failure != nil || len(parts) == 0 {
		return r
	}
	def, holders, kept := *r.Definition, map[string]Placed{}, map[string]string{}
	def.Fields = maps.Clone(def.Fields)
	for _, part := range parts {
		if part.Base.Failure != nil {
			return Result{Failure: new(part.locate(*part.Base.Failure)), Problems: r.Problems}
		}
		for _, name := range slices.Sorted(maps.Keys(part.Base.Fields)) {
			value := part.Base.Fields[name]
			if other, taken := def.Fields[name]; taken && other != value {
				first, inPart := holders[name]
				if !inPart {
					first = p
				}
				problem := part.Problem(resource.Error, part.Base.Lines[name], "%s of %s has one value at %s and another at %s. Keep it in one", advice.Shown(name), advice.ShownKey(p.Key), first, part)
				return Result{Failure: &problem, Problems: append(r.Problems, problem)}
			}
			def.Fields[name], holders[name] = value, part
			if part.KeptAs != "" {
				kept[name], def.Kept = part.KeptAs, kept
			}
		}
	}
	r.Definition = &def
	return r
}

// asPrincipal gives a principal its parts' managing keys, and refuses the fields that its name cannot have.
// One that has only parts leaves alone the section that none of them could hold.
func (r Result) asPrincipal(p Placed, parts []Placed) Result {
	if r.Failure != nil || !document.IsPrincipal(p.Key) {
		return r
	}
	def, all := *r.Definition, append([]Placed{p}, parts...)
	for _, doc := range all {
		if doc.IsPart {
			doc.Base.ApplyManaging(&def)
		}
	}
	if p.IsPart && !slices.ContainsFunc(all, func(doc Placed) bool { return doc.Format.ACLs != nil }) {
		def.IgnoreFields = slices.Concat(def.IgnoreFields, []string{resource.ACLPrefix + "*"})
	} else if p.IsPart && !slices.ContainsFunc(all, func(doc Placed) bool { return doc.Format.ACLs == nil }) {
		def.IgnoreFields = slices.Concat(def.IgnoreFields, []string{resource.QuotaPrefix + "*"})
	}
	for _, field := range slices.Sorted(maps.Keys(def.Fields)) {
		if err := resource.CheckPrincipalField(p.Name, field, def.Fields[field]); err != nil {
			problem := p.Problem(resource.Error, max(def.Lines[field], p.Line), "%v", err)
			return Result{Failure: &problem, Problems: append(r.Problems, problem)}
		}
	}
	r.Definition = &def
	return r
}
