package source

import (
	"maps"
	"reflect"
	"slices"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

// Differences returns the resources that two sets define differently.
func Differences(before, after *manifest.Set) map[resource.Key]bool {
	keys := map[resource.Key]bool{}
	for _, set := range []*manifest.Set{before, after} {
		for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(set.Definitions)), maps.Keys(set.Invalid)) {
			if Differs(before, after, key) {
				keys[key] = true
			}
		}
	}
	return keys
}

// Differs reports whether two sets define a resource differently, wherever the files are.
func Differs(before, after *manifest.Set, key resource.Key) bool {
	meaning := func(set *manifest.Set) any {
		def := set.Definitions[key]
		if def == nil {
			return set.Invalid[key].Message
		}
		unplaced := *def
		unplaced.File, unplaced.Line, unplaced.Lines, unplaced.Team, unplaced.Source, unplaced.Texts = "", 0, nil, "", "", nil
		return unplaced
	}
	return !reflect.DeepEqual(meaning(before), meaning(after))
}
