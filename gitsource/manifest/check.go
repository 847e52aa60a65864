package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// Check reads a whole tree with no configuration. Each definition is resolved
// once for each cluster that it names and, unless it has clusters:, once for any other.
// It fails only as Load does.
func Check(tree Tree) (*Report, error) {
	files, err := new(Loader).parse(tree, Cluster{}.holds)
	if err != nil {
		return nil, err
	}
	report := &Report{Problems: fileProblems(files)}
	all, shared := documentsOf(files), profiles{}
	documents := slices.DeleteFunc(slices.Clone(all), func(p placed) bool { return p.isPart })
	led, groups := leaderless(all)
	clashes, parts, names := report.findClashes(documents), report.matchParts(led), wantedBy(all, Cluster{}.holds)
	for _, group := range groups {
		report.resolveAnywhere(names.scope(group[0]), nil, group[1:], nil)
	}
	for _, p := range documents {
		if name := p.sharedName(); name != "" {
			shared[name] = append(shared[name], p)
		}
	}
	for _, p := range documents {
		if p.sharedName() == "" {
			report.resolveAnywhere(names.scope(p), shared, parts[p], clashes[p])
		}
	}
	report.enforceLikelyRules(files)
	return report.finish(files), nil
}

// scope takes another tool's name for a cluster as ours, where the tool's documents need it to be told apart.
func (w wanted) scope(p placed) placed {
	if p.wants != "" && len(w[p.format.tool]) > 1 {
		p.document = new(*p.document)
		p.clusters = []string{p.wants}
	}
	return p
}

func (r *Report) resolveAnywhere(p placed, all profiles, parts []placed, clash *resource.Problem) {
	clusters := p.namedClusters()
	if p.clusters == nil {
		clusters = append(clusters, "")
	}
	for _, cluster := range clusters {
		result := resolve(p, cluster, all.likeliest(p, cluster)).withParts(p, parts).asPrincipal(p, parts)
		r.Problems = append(r.Problems, result.problems...)
		result.failure = cmp.Or(result.failure, clash)
		r.add(p, cluster, result)
	}
}

// matchParts gives each part to the likeliest definition of its resource: one for the same cluster, then the nearest.
func (r *Report) matchParts(documents []placed) map[placed][]placed {
	parts := slices.DeleteFunc(slices.Clone(documents), func(p placed) bool { return !p.isPart })
	if len(parts) == 0 {
		return nil
	}
	definitions, matched := map[resource.Key][]placed{}, map[placed][]placed{}
	for _, p := range documents {
		if !p.isPart && len(definitions[p.Key]) < maxRivals {
			definitions[p.Key] = append(definitions[p.Key], p)
		}
	}
	for _, part := range parts {
		found := definitions[part.Key]
		if same := slices.DeleteFunc(slices.Clone(found), func(p placed) bool { return p.wants != part.wants }); len(same) > 0 {
			found = same
		}
		if len(found) == 0 {
			r.Problems = append(r.Problems, orphanWarning(part))
			continue
		}
		owner := nearest(part, found)[0]
		matched[owner] = append(matched[owner], part)
	}
	return matched
}

// likeliest narrows the profiles of one name to those nearest the definition:
// without paths to go by, the others are taken to be for other clusters.
func (all profiles) likeliest(p placed, cluster string) profiles {
	profile, _ := p.profileOn(cluster)
	if profile == "" && p.configMaps == nil || profile != "" && len(all[profile]) < 2 {
		return all
	}
	names, narrowed := []string{profile}, profiles{}
	for _, name := range p.configMaps {
		names = append(names, p.sharedNameOf(name))
	}
	for _, name := range names {
		near := nearest(p, all[name])
		if len(near) > 1 && !slices.ContainsFunc(near[1:], func(other placed) bool { return mustMeet(near[0], other) }) {
			near = near[:1]
		}
		narrowed[name] = near
	}
	return narrowed
}

// nearest returns the candidates in the closest folder above a document that holds any.
func nearest(p placed, candidates []placed) []placed {
	for folder := path.Dir(p.file.Path); ; folder = path.Dir(folder) {
		near := slices.DeleteFunc(slices.Clone(candidates), func(other placed) bool { return !inside(folder, other.file.Path) })
		if len(near) > 0 || folder == path.Dir(folder) {
			return near
		}
	}
}

func inside(folder, file string) bool { return folder == "." || strings.HasPrefix(file, folder+"/") }

// maxRivals bounds the work when one name is defined thousands of times.
const maxRivals = 50

// findClashes reports the documents that share an identity, and returns those that are certain to meet.
func (r *Report) findClashes(documents []placed) map[placed]*resource.Problem {
	earlier, clashes, warned := map[resource.Key][]placed{}, map[placed]*resource.Problem{}, map[string]bool{}
	for _, p := range documents {
		identity := identityOf(p.Key)
		rivals := earlier[identity]
		rivals = rivals[max(0, len(rivals)-maxRivals):]
		earlier[identity] = append(rivals, p)
		if i := slices.IndexFunc(rivals, func(rival placed) bool { return mustMeet(rival, p) }); i >= 0 {
			problem := clash(rivals[i], p)
			r.Problems, clashes[p], clashes[rivals[i]] = append(r.Problems, problem), &problem, &problem
			continue
		}
		// A folder for each cluster is a usual layout, so one warning stands for the whole folder.
		folder := path.Dir(p.file.Path)
		if i := slices.IndexFunc(rivals, func(rival placed) bool { return mayMeet(rival, p) }); i >= 0 && !warned[folder] {
			warned[folder] = true
			r.Problems = append(r.Problems, p.problem(resource.Warning, p.line,
				"%s is also at %s, which is an error if one cluster's path holds both. Validate with a configuration to be sure", shownKey(p.Key), rivals[i]))
		}
	}
	return clashes
}

func mayMeet(a, b placed) bool {
	return !wantApart(a, b) && (a.clusters == nil || slices.ContainsFunc(a.clusters, b.allows))
}

func wantApart(a, b placed) bool { return a.wants != "" && b.wants != "" && a.wants != b.wants }

// mustMeet reports whether, unless one of the two is for no cluster at all, some cluster gets both.
func mustMeet(a, b placed) bool {
	if a.clusters != nil && b.clusters != nil || wantApart(a, b) {
		return mayMeet(a, b)
	}
	follows := func(outer, inner placed) bool {
		return inner.clusters == nil && inside(path.Dir(outer.file.Path), inner.file.Path)
	}
	return follows(a, b) || follows(b, a)
}
