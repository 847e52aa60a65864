package manifest

import (
	"cmp"
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// profiles holds the profiles and ConfigMaps that one cluster sees, by sharedName. More than one of a name is an error.
type profiles map[string][]placed

// resolution is a definition on one cluster. It has either a definition or a failure.
type resolution struct {
	definition *resource.Definition
	failure    *resource.Problem
	// problems holds those that only resolving finds.
	problems []resource.Problem
}

// resolve lays a definition over its profile, and the cluster's override over both.
func resolve(p placed, cluster string, visible profiles) resolution {
	layers := []*layer{&p.base}
	if override := p.overrides[cluster]; override != nil {
		layers = append(layers, override)
	}
	for _, l := range layers {
		if l.failure != nil {
			return resolution{failure: new(p.locate(*l.failure))}
		}
	}
	profile, failure := visible.find(p, cluster)
	if failure != nil {
		return resolution{failure: failure, problems: []resource.Problem{*failure}}
	}
	def := &resource.Definition{Key: p.keyOn(cluster), File: p.file.Path, Line: p.line, Fields: p.base.fields, Lines: p.base.lines}
	if profile != nil || len(layers) > 1 || def.Fields == nil || p.configMaps != nil {
		def.Fields, def.Lines = flatten(profile, layers)
	}
	for _, l := range layers {
		l.settings.apply(def)
	}
	problems, failure := visible.overlayConfigMaps(p, def)
	if failure != nil {
		return resolution{failure: failure, problems: problems}
	}
	return resolution{definition: def, problems: append(problems, checkCeilings(p, def)...)}
}

func flatten(profile *layer, layers []*layer) (resource.Fields, map[string]int) {
	fields, lines := resource.Fields{}, map[string]int{}
	if profile != nil {
		maps.Copy(fields, profile.fields)
	}
	for _, l := range layers {
		maps.Copy(fields, l.fields)
		maps.Copy(lines, l.lines)
		for name := range l.nulls {
			delete(fields, name)
			delete(lines, name)
		}
	}
	return fields, lines
}

func (s *settings) apply(def *resource.Definition) {
	def.OnDrift = cmp.Or(s.onDrift, def.OnDrift)
	def.Adopt = cmp.Or(s.adopt, def.Adopt)
	if s.managed != nil {
		def.Unmanaged = !*s.managed
	}
	if s.deleteOnRemove != nil {
		def.DeleteOnRemove = *s.deleteOnRemove
	}
	if s.ignoreFields != nil {
		def.IgnoreFields = s.ignoreFields
	}
	if s.alsoIgnored != nil {
		def.IgnoreFields = slices.Concat(def.IgnoreFields, s.alsoIgnored)
	}
}

// profileOn returns the name of the profile that a definition uses on a cluster, if any, and the line that says so.
func (d *document) profileOn(cluster string) (string, int) {
	if override := d.overrides[cluster]; override != nil && override.profile != "" {
		return override.profile, override.profileLine
	}
	return d.base.profile, d.base.profileLine
}

// find returns the values of a definition's profile, which are nil if it has none.
func (all profiles) find(p placed, cluster string) (*layer, *resource.Problem) {
	name, line := p.profileOn(cluster)
	fail := func(format string, args ...any) (*layer, *resource.Problem) {
		return nil, new(p.problem(resource.Error, line, "%s uses profile %s, "+format, append([]any{shownKey(p.Key), shown(name)}, args...)...))
	}
	switch found := all[name]; {
	case name == "":
		return nil, nil
	case len(found) == 0:
		return fail("which is not defined. %s", advise(name, slices.Sorted(maps.Keys(all)), "Add a Profile of that name under the cluster's path"))
	case len(found) > 1:
		return fail("which is defined at both %s and %s. Remove one", found[0], found[1])
	default:
		values := found[0].byKind[p.Kind]
		if failure := cmp.Or(found[0].base.failure, values.failure); failure != nil {
			return fail("which has an error at %s:%d. Fix that first", found[0].file.Path, failure.Line)
		}
		return values, nil
	}
}

// identityOf is the same for resources that a broker cannot hold side by side.
func identityOf(key resource.Key) resource.Key {
	if kind := resource.KindNamed(key.Kind); kind != nil {
		key.Name = kind.Fold(key.Name)
	}
	return key
}

// clash reports two documents of one identity, at the second.
func clash(first, second placed) resource.Problem {
	if first.Name == second.Name {
		return second.problem(resource.Error, second.line, "%s is defined twice, at %s and %s. Remove one", shownKey(second.Key), first, second)
	}
	return second.problem(resource.Error, second.line, "%s at %s collides with %s at %s: the broker cannot hold both names. Rename one", shownKey(second.Key), second, shown(first.Name), first)
}
