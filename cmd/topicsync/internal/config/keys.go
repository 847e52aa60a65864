package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"

	"topicsync/reconcile/resource"
)

// deepestMerge stops a map that merges itself.
const deepestMerge = 4

// entry is one key of a YAML map.
type entry struct {
	name  string
	line  int
	value *yaml.Node
}

// entries lists a map's own keys, then those that it merges in with <<.
func (r *reader) entries(key string, node *yaml.Node, depth int) []entry {
	switch {
	case isNull(node):
		return nil
	case node.Kind != yaml.MappingNode:
		r.refuse(key, " takes a map. Put its keys on indented lines, as key: value")
		return nil
	case depth > deepestMerge:
		r.refuse(key, " has merges (<<) nested too deeply. Write the keys out")
		return nil
	}
	var own, merged []entry
	for pair := range slices.Chunk(node.Content, 2) {
		next := entry{name: unshielding.Replace(follow(pair[0]).Value), line: pair[0].Line, value: pair[1]}
		if first := indexOf(own, next.name); first >= 0 {
			r.report(resource.Error, next.line, "%s is also set on line %d. Remove one", child(key, next.name), own[first].line)
		} else if next.name == "<<" {
			merged = append(merged, r.mergedEntries(key, follow(next.value), depth+1)...)
		} else {
			own = append(own, next)
		}
	}
	for _, next := range merged {
		if indexOf(own, next.name) < 0 {
			own = append(own, next)
		}
	}
	return own
}

func (r *reader) mergedEntries(key string, node *yaml.Node, depth int) []entry {
	sources := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		sources = node.Content
	}
	var all []entry
	for _, source := range sources {
		if !r.refused[key] {
			all = append(all, r.entries(key, follow(source), depth)...)
		}
	}
	return all
}

func indexOf(entries []entry, name string) int {
	return slices.IndexFunc(entries, func(e entry) bool { return e.name == name })
}

func follow(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func (r *reader) refuseUnknown(key string, unknown entry, within reflect.Type) {
	// In {token:abc} the whole of token:abc is the key, and the rest may be a secret.
	name := unknown.name
	if end := strings.IndexAny(name, ":= "); end >= 0 {
		name = name[:end] + "…"
	}
	known := slices.Sorted(maps.Keys(keysOf(within)))
	advice := "The keys here are: " + strings.Join(known, ", ")
	if meant := closest(name, known); meant != "" {
		advice = "Did you mean " + meant + "?"
		r.misspelt[child(key, meant)] = true
	} else if place := placeOf(name, "", reflect.TypeFor[Config]()); place != "" && !forOtherBroker(key, place) {
		advice = "Did you mean " + place + "? Check the indentation"
	}
	r.report(resource.Error, unknown.line, "%s is not a configuration key. %s", child(key, name), advice)
}

// forOtherBroker reports whether a place is under one broker's key, and the key under another's.
func forOtherBroker(key, place string) bool {
	broker := func(key string) string {
		parts := strings.Split(key, ".")
		if i := slices.IndexFunc(parts, func(part string) bool { return part == resource.Kafka || part == resource.Pulsar }); i > 1 {
			return parts[i]
		}
		return ""
	}
	return broker(key) != "" && broker(place) != "" && broker(key) != broker(place)
}

func closest(name string, known []string) string {
	fold := strings.NewReplacer("_", "", "-", "", ".", "")
	name = fold.Replace(strings.ToLower(name))
	best, bestDistance := "", min(3, len(name)/3+1)
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// placeOf finds where in the file a key of that name belongs.
func placeOf(name, key string, t reflect.Type) string {
	if t.Kind() == reflect.Map {
		return placeOf(name, key+".NAME", t.Elem().Elem())
	}
	if t.Kind() != reflect.Struct {
		return ""
	}
	for field := range t.Fields() {
		tag := field.Tag.Get("yaml")
		if tag == "" {
			continue
		}
		if tag == name {
			return child(key, name)
		}
		if place := placeOf(name, child(key, tag), field.Type); place != "" {
			return place
		}
	}
	return ""
}
