package manifest

import (
	"path"
	"slices"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// orphanWarning is for a part whose resource is not defined. To define it from
// the part alone would create it, with every other field left to chance.
func orphanWarning(part resolve.Placed) resource.Problem {
	return part.Problem(resource.Warning, part.Line, "this document has no effect, because %s is not defined for its cluster. Add a definition of it", advice.ShownKey(part.Key))
}

// invalidateForBrokenParts fails each definition that a broken file may hold a part of:
// those that it names or, if it names none, all that are in the parts' own tool's format.
func (s *Set) invalidateForBrokenParts(parts *document.PartFormat) {
	for _, f := range s.broken {
		if f.Words != nil && !slices.ContainsFunc(parts.Signs, f.Mentions) {
			continue
		}
		var named, possible []resolve.Placed
		for _, p := range s.sources {
			if !slices.Contains(parts.Kinds, resource.KindNamed(p.Kind)) {
				continue
			}
			if f.Mentions(p.Name) {
				named = append(named, p)
			}
			if p.Format.Parts == parts {
				possible = append(possible, p)
			}
		}
		if len(named) == 0 || f.UnnamedPart {
			named = append(named, possible...)
		}
		for _, p := range named {
			if s.Definitions[p.Key] != nil {
				problem := advice.Problem(resource.Error, 0, "this file has an error and may hold a part of %s, which is left as it is. Fix the error", advice.ShownKey(p.Key))
				problem.File = f.Path
				s.invalidate(p.Key, p, problem)
			}
		}
	}
}

// Other tools spread a principal over several documents, none of which need be its definition.

// takeStandIns returns the first part of each principal that has no definition, and takes it from the parts.
func (s *Set) takeStandIns(definitions []resolve.Placed) (standIns []resolve.Placed) {
	if len(s.parts) == 0 {
		return nil
	}
	defined := map[resource.Key]bool{}
	for _, p := range definitions {
		defined[p.Key] = document.IsPrincipal(p.Key)
	}
	for _, key := range resource.SortedKeys(s.parts) {
		if document.IsPrincipal(key) && !defined[key] {
			standIns, s.parts[key] = append(standIns, s.parts[key][0]), s.parts[key][1:]
		}
	}
	return standIns
}

// groupUndefined takes out the parts of principals that have no definition anywhere.
// With no configuration to go by, those in one folder for one cluster belong together.
func groupUndefined(documents []resolve.Placed) (others []resolve.Placed, groups [][]resolve.Placed) {
	defined, places := map[resource.Key]bool{}, map[[3]string]int{}
	for _, p := range documents {
		if document.IsPrincipal(p.Key) && !p.IsPart {
			defined[p.Key] = true
		}
	}
	for _, p := range documents {
		if !document.IsPrincipal(p.Key) || defined[p.Key] {
			others = append(others, p)
			continue
		}
		id := [3]string{p.Name, p.ToolCluster, path.Dir(p.File.Path)}
		if _, seen := places[id]; !seen {
			places[id], groups = len(groups), append(groups, nil)
		}
		groups[places[id]] = append(groups[places[id]], p)
	}
	return others, groups
}
