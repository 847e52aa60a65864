package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"topicsync/gitsource/manifest/yamltree"
	"topicsync/reconcile/resource"
)

// entry is one key of a YAML map.
type entry struct {
	name  string
	line  int
	value *yamltree.Node
}

// entries lists a map's keys, each once.
func (r *reader) entries(key string, node *yamltree.Node) (all []entry) {
	if node.Kind != yamltree.Map && node.Kind != yamltree.Null {
		r.refuse(key, " takes a map. Put its keys on indented lines, as key: value")
	}
	for _, e := range node.Entries {
		next := entry{name: unshielding.Replace(e.Key.Text), line: e.Key.Line, value: e.Value}
		if first := slices.IndexFunc(all, func(other entry) bool { return other.name == next.name }); first >= 0 {
			r.report(resource.Error, next.line, "%s is also set on line %d. Remove one", child(key, next.name), all[first].line)
		} else {
			all = append(all, next)
		}
	}
	return all
}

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
