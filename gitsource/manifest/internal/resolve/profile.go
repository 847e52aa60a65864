package resolve

import (
	"cmp"
	"maps"
	"slices"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/reconcile/resource"
)

// Shared holds the profiles and ConfigMaps that one cluster sees, by SharedName. More than one of a name is an error.
type Shared map[string][]Placed

// Profile returns the values of a definition's profile, which are nil if it has none.
func (all Shared) Profile(p Placed, cluster string) (*document.Layer, *resource.Problem) {
	name, line := p.ProfileOn(cluster)
	fail := func(format string, args ...any) (*document.Layer, *resource.Problem) {
		return nil, new(p.Problem(resource.Error, line, "%s uses profile %s, "+format, append([]any{advice.ShownKey(p.Key), advice.Shown(name)}, args...)...))
	}
	switch found := all[name]; {
	case name == "":
		return nil, nil
	case len(found) == 0:
		return fail("which is not defined. %s", advice.Or(name, slices.Sorted(maps.Keys(all)), "Add a Profile of that name under the cluster's path"))
	case len(found) > 1:
		return fail("which is defined at both %s and %s. Remove one", found[0], found[1])
	default:
		values := found[0].ByKind[p.Kind]
		if override := found[0].ByKind[document.OnCluster(p.Kind, cluster)]; override != nil {
			both := &document.Layer{Failure: cmp.Or(values.Failure, override.Failure)}
			both.Fields, both.Lines = flatten(nil, []*document.Layer{values, override})
			values = both
		}
		if failure := cmp.Or(found[0].Base.Failure, values.Failure); failure != nil {
			return fail("which has an error at %s:%d. Fix that first", found[0].File.Path, failure.Line)
		}
		return values, nil
	}
}
