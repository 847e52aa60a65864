package manifest

import (
	"path"
	"slices"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// identityOf is the same for resources that a broker cannot hold side by side.
func identityOf(key resource.Key) resource.Key {
	if kind := resource.KindNamed(key.Kind); kind != nil {
		key.Name = kind.Fold(key.Name)
	}
	return key
}

// clash reports two documents of one identity, at the second.
func clash(first, second resolve.Placed) resource.Problem {
	if first.Name == second.Name {
		return second.Problem(resource.Error, second.Line, "%s is defined twice, at %s and %s. Remove one", advice.ShownKey(second.Key), first, second)
	}
	return second.Problem(resource.Error, second.Line, "%s at %s collides with %s at %s: the broker cannot hold both names. Rename one", advice.ShownKey(second.Key), second, advice.Shown(first.Name), first)
}

// maxSameName bounds the work when one name is defined thousands of times.
const maxSameName = 50

// findClashes reports the documents that share an identity, and returns those that are certain to share a cluster too.
func (r *Report) findClashes(documents []resolve.Placed) map[resolve.Placed]*resource.Problem {
	earlier, clashes, warned := map[resource.Key][]resolve.Placed{}, map[resolve.Placed]*resource.Problem{}, map[string]bool{}
	for _, p := range documents {
		identity := identityOf(p.Key)
		sameName := earlier[identity]
		sameName = sameName[max(0, len(sameName)-maxSameName):]
		earlier[identity] = append(sameName, p)
		if i := slices.IndexFunc(sameName, func(other resolve.Placed) bool { return mustShareCluster(other, p) }); i >= 0 {
			problem := clash(sameName[i], p)
			r.Problems, clashes[p], clashes[sameName[i]] = append(r.Problems, problem), &problem, &problem
			continue
		}
		// A folder for each cluster is a usual layout, so one warning stands for the whole folder.
		folder := path.Dir(p.File.Path)
		if i := slices.IndexFunc(sameName, func(other resolve.Placed) bool { return mayShareCluster(other, p) }); i >= 0 && !warned[folder] {
			warned[folder] = true
			r.Problems = append(r.Problems, p.Problem(resource.Warning, p.Line,
				"%s is also at %s, which is an error if one cluster's path holds both. Validate with a configuration to be sure", advice.ShownKey(p.Key), sameName[i]))
		}
	}
	return clashes
}

func mayShareCluster(a, b resolve.Placed) bool {
	return !forDifferentClusters(a, b) && (a.Clusters == nil || slices.ContainsFunc(a.Clusters, b.Allows))
}

func forDifferentClusters(a, b resolve.Placed) bool {
	return a.ToolCluster != "" && b.ToolCluster != "" && a.ToolCluster != b.ToolCluster
}

// mustShareCluster reports whether, unless one of the two is for no cluster at all, some cluster gets both.
func mustShareCluster(a, b resolve.Placed) bool {
	if a.Clusters != nil && b.Clusters != nil || forDifferentClusters(a, b) {
		return mayShareCluster(a, b)
	}
	follows := func(outer, inner resolve.Placed) bool {
		return inner.Clusters == nil && inside(path.Dir(outer.File.Path), inner.File.Path)
	}
	return follows(a, b) || follows(b, a)
}
