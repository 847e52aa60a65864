package manifest

import (
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// checkScope warns of the clusters that a definition names to no effect.
// They are not errors, because several controllers can share a repository.
func (c *Catalog) checkScope(p resolve.Placed) {
	check := func(name string, line int) {
		switch cluster, configured := c.cluster(name); {
		case !configured:
			c.report(p.Problem(resource.Warning, line, "cluster %s is not in the configuration. %s",
				advice.Shown(name), advice.Or(name, c.clusterNames(), "Correct the name, unless another controller has that cluster")))
		case p.Allows(name) && p.SharedName() == "" && !cluster.accepts(p):
			c.report(p.Problem(resource.Warning, line, "this has no effect on cluster %s: the file is outside its path, or its broker has no %s. Move the file, or remove the name", name, p.Kind))
		}
	}
	for _, name := range p.Clusters {
		check(name, p.ClustersLine)
	}
	for name, override := range p.Overrides {
		check(name, override.Line)
	}
	for key, override := range p.ByKind {
		if name, is := strings.CutPrefix(key, document.OnCluster(resource.Topic.Name, "")); is {
			check(name, override.Line)
		}
	}
}

func checkOverrides(p resolve.Placed) []resource.Problem {
	var problems []resource.Problem
	for name, override := range p.Overrides {
		if !p.Allows(name) {
			problems = append(problems, p.Problem(resource.Warning, override.Line, "the override for %s has no effect, because clusters leaves it out. Add it there, or remove the override", advice.Shown(name)))
		}
	}
	return problems
}
