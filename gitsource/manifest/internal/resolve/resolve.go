// Package resolve works out what a document means on one cluster: its values over its profile's, then
// its override, ConfigMaps and parts. Which documents a cluster sees is for the caller to say.
package resolve

import (
	"maps"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/reconcile/resource"
)

// Result is a definition on one cluster. It has either a definition or a failure.
type Result struct {
	Definition *resource.Definition
	Failure    *resource.Problem
	// Problems holds those that only resolving finds.
	Problems []resource.Problem
}

// Definition returns the whole of a resource's definition.
func Definition(p Placed, cluster string, visible Shared, parts []Placed) Result {
	return WithoutParts(p, cluster, visible).withParts(p, parts).asPrincipal(p, parts)
}

// WithoutParts lays a definition over its profile, and the cluster's override over both.
func WithoutParts(p Placed, cluster string, visible Shared) Result {
	layers := []*document.Layer{&p.Base}
	if override := p.Overrides[cluster]; override != nil {
		layers = append(layers, override)
	}
	for _, l := range layers {
		if l.Failure != nil {
			return Result{Failure: new(p.locate(*l.Failure))}
		}
	}
	profile, failure := visible.Profile(p, cluster)
	if failure != nil {
		return Result{Failure: failure, Problems: []resource.Problem{*failure}}
	}
	def := &resource.Definition{Key: p.KeyOn(cluster), File: p.File.Path, Line: p.Line, Fields: p.Base.Fields, Lines: p.Base.Lines}
	if profile != nil || len(layers) > 1 || def.Fields == nil || p.ConfigMaps != nil {
		def.Fields, def.Lines = flatten(profile, layers)
	}
	for _, l := range layers {
		l.ApplyManaging(def)
	}
	if failure := fillDefaults(p, def); failure != nil {
		return Result{Failure: failure, Problems: []resource.Problem{*failure}}
	}
	problems, failure := visible.overlayConfigMaps(p, def)
	if failure != nil {
		return Result{Failure: failure, Problems: problems}
	}
	return Result{Definition: def, Problems: append(problems, checkCeilings(p, def)...)}
}

func fillDefaults(p Placed, def *resource.Definition) *resource.Problem {
	kind := resource.KindNamed(def.Kind)
	for i := 0; kind != nil && kind.Setting != "" && i < len(kind.Fields); i++ {
		switch field := kind.Fields[i]; {
		case def.Fields[field.Name] != "":
		case field.Required:
			return new(p.Problem(resource.Error, p.Line, "%s has no %s. Add one", advice.ShownKey(p.Key), field.Name))
		case field.Default != "":
			def.Fields = maps.Clone(def.Fields)
			def.Fields[field.Name] = field.Default
		}
	}
	return nil
}

func flatten(profile *document.Layer, layers []*document.Layer) (resource.Fields, map[string]int) {
	fields, lines := resource.Fields{}, map[string]int{}
	if profile != nil {
		maps.Copy(fields, profile.Fields)
	}
	for _, l := range layers {
		maps.Copy(fields, l.Fields)
		maps.Copy(lines, l.Lines)
		for name := range l.Nulls {
			delete(fields, name)
			delete(lines, name)
		}
	}
	return fields, lines
}

// ceilings lists the fields that a broker lets exceed another, though the resource then cannot work.
var ceilings = []struct{ kind, field, ceiling, otherwise string }{
	{resource.Topic.Name, "config.min.insync.replicas", resource.ReplicationFactor, "producers that ask for all replicas can be refused"},
}

// checkCeilings only warns, because live resources like this exist and their definitions must load.
func checkCeilings(p Placed, def *resource.Definition) []resource.Problem {
	var problems []resource.Problem
	for _, rule := range ceilings {
		value, ceiling := def.Fields[rule.field], def.Fields[rule.ceiling]
		if rule.kind != def.Kind || value == "" || ceiling == "" || document.Number(value) <= document.Number(ceiling) {
			continue
		}
		problems = append(problems, p.Problem(resource.Warning, max(def.Lines[rule.field], def.Lines[rule.ceiling], def.Line),
			"%s has %s %s and %s %s, so %s. Lower the first or raise the second",
			advice.ShownKey(def.Key), resource.ShortName(rule.field), value, rule.ceiling, ceiling, rule.otherwise))
	}
	return problems
}
