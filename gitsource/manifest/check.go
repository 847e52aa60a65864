package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/gitsource/manifest/internal/schemafile"
	"topicsync/reconcile/resource"
)

// Check reads a whole tree with no configuration. Each definition is resolved
// once for each cluster that it names and, unless it has clusters:, once for any other.
// It fails only as Load does.
func Check(tree Tree) (*Report, error) {
	var loader Loader
	files, err := loader.parse(tree, Cluster{}.holds)
	if err != nil {
		return nil, err
	}
	found, err := loader.inspectKustomizations(tree, []Cluster{{}}, files)
	if err != nil {
		return nil, err
	}
	report, texts := &Report{Problems: fileProblems(files)}, &Catalog{loader: &loader, tree: tree, drawn: map[string]int{}}
	teams, problems := likeliestTeams(files)
	finish := func(p resolve.Placed, parts []resolve.Placed, r resolve.Result) resolve.Result {
		return schemafile.Attach(p, teams.Bound(p, parts, r), texts.text)
	}
	report.Problems, report.Teams = append(report.Problems, problems...), teams.All
	all := slices.DeleteFunc(documentsOf(files), func(p resolve.Placed) bool {
		problem := teams.Trespass(p)
		if problem != nil {
			report.Problems = append(report.Problems, *problem)
			report.add(p, "", resolve.Result{Failure: problem})
		}
		return problem != nil
	})
	shared := teams.Share(slices.DeleteFunc(slices.Clone(all), func(p resolve.Placed) bool { return p.SharedName() == "" }))
	documents := slices.DeleteFunc(slices.Clone(all), func(p resolve.Placed) bool { return p.IsPart })
	defined, groups := groupUndefined(all)
	clashes, parts, names := report.findClashes(documents), report.matchParts(defined), toolClustersOf(all, Cluster{}.holds)
	for _, group := range groups {
		report.resolveAnywhere(finish, names.scope(group[0]), nil, group[1:], nil)
	}
	for _, p := range documents {
		if p.SharedName() == "" {
			report.resolveAnywhere(finish, names.scope(p), shared.For(p), parts[p], clashes[p])
		}
	}
	report.blockKustomized(found[""])
	report.enforceLikelyRules(files, teams)
	return report.finish(files), nil
}

// scope takes another tool's name for a cluster as ours, where the tool's documents need it to be told apart.
func (names toolClusters) scope(p resolve.Placed) resolve.Placed {
	if p.ToolCluster != "" && len(names[p.Format.Tool]) > 1 {
		p.Document = new(*p.Document)
		p.Clusters = []string{p.ToolCluster}
	}
	return p
}

func (r *Report) resolveAnywhere(finish func(resolve.Placed, []resolve.Placed, resolve.Result) resolve.Result, p resolve.Placed, all resolve.Shared, parts []resolve.Placed, clash *resource.Problem) {
	clusters := p.NamedClusters()
	if p.Clusters == nil {
		clusters = append(clusters, "")
	}
	for _, cluster := range clusters {
		result := finish(p, parts, resolve.Definition(p, cluster, likeliestShared(all, p, cluster), parts))
		r.Problems = append(r.Problems, result.Problems...)
		result.Failure = cmp.Or(result.Failure, clash)
		r.add(p, cluster, result)
	}
}

// matchParts gives each part to the likeliest definition of its resource: one for the same cluster, then the nearest.
func (r *Report) matchParts(documents []resolve.Placed) map[resolve.Placed][]resolve.Placed {
	parts := slices.DeleteFunc(slices.Clone(documents), func(p resolve.Placed) bool { return !p.IsPart })
	if len(parts) == 0 {
		return nil
	}
	definitions, matched := map[resource.Key][]resolve.Placed{}, map[resolve.Placed][]resolve.Placed{}
	for _, p := range documents {
		if !p.IsPart && len(definitions[p.Key]) < maxSameName {
			definitions[p.Key] = append(definitions[p.Key], p)
		}
	}
	for _, part := range parts {
		found := definitions[part.Key]
		if same := slices.DeleteFunc(slices.Clone(found), func(p resolve.Placed) bool { return p.ToolCluster != part.ToolCluster }); len(same) > 0 {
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

// likeliestShared narrows the profiles of one name to those nearest the definition:
// without paths to go by, the others are taken to be for other clusters.
func likeliestShared(all resolve.Shared, p resolve.Placed, cluster string) resolve.Shared {
	profile, _ := p.ProfileOn(cluster)
	if profile == "" && p.ConfigMaps == nil || profile != "" && len(all[profile]) < 2 {
		return all
	}
	names, narrowed := []string{profile}, resolve.Shared{}
	for _, name := range p.ConfigMaps {
		names = append(names, p.SharedNameOf(name))
	}
	for _, name := range names {
		near := nearest(p, all[name])
		if len(near) > 1 && !slices.ContainsFunc(near[1:], func(other resolve.Placed) bool { return mustShareCluster(near[0], other) }) {
			near = near[:1]
		}
		narrowed[name] = near
	}
	return narrowed
}

// nearest returns the candidates in the closest folder above a document that holds any.
func nearest(p resolve.Placed, candidates []resolve.Placed) []resolve.Placed {
	for folder := path.Dir(p.File.Path); ; folder = path.Dir(folder) {
		near := slices.DeleteFunc(slices.Clone(candidates), func(other resolve.Placed) bool { return !inside(folder, other.File.Path) })
		if len(near) > 0 || folder == path.Dir(folder) {
			return near
		}
	}
}

func inside(folder, file string) bool { return folder == "." || strings.HasPrefix(file, folder+"/") }
