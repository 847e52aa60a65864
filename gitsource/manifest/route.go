package manifest

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/resolve"
	"topicsync/reconcile/resource"
)

// toolClusters holds, for each other tool, the names that its documents have for their clusters, sorted.
type toolClusters map[string][]string

func toolClustersOf(documents []resolve.Placed, holds func(file string) bool) toolClusters {
	all := toolClusters{}
	for _, p := range documents {
		if p.ToolCluster == "" || !holds(p.File.Path) {
			continue
		}
		if i, found := slices.BinarySearch(all[p.Format.Tool], p.ToolCluster); !found {
			all[p.Format.Tool] = slices.Insert(all[p.Format.Tool], i, p.ToolCluster)
		}
	}
	return all
}

// route says whether a document is for a cluster.
type route int

const (
	elsewhere route = iota
	here
	unclear
)

// route picks the cluster that another tool's document names. That tool's name
// for it need not be ours, so one that is not configured is passed over where nothing else can be meant.
func (c *Catalog) route(p resolve.Placed, cluster Cluster) route {
	switch {
	case !cluster.accepts(p):
		return elsewhere
	case p.ToolCluster == cluster.Name, p.ToolCluster == "" && !p.Format.OneCluster:
		return here
	}
	if named, configured := c.cluster(p.ToolCluster); configured && named.Broker == cluster.Broker {
		return elsewhere
	}
	names := c.toolClusters[cluster.Name][p.Format.Tool]
	switch {
	case p.Format.OneCluster && len(c.candidates(p)) > 1:
		return unclear
	case p.Format.OneCluster, len(names) == 1:
		return here
	case slices.Contains(names, cluster.Name):
		return elsewhere
	}
	return unclear
}

// candidates returns the clusters that a document could be for if it named none.
func (c *Catalog) candidates(p resolve.Placed) []string {
	return slices.DeleteFunc(c.clusterNames(), func(name string) bool {
		cluster, _ := c.cluster(name)
		return !cluster.accepts(p)
	})
}

const maxListed = 5

func (c *Catalog) unclearRoute(p resolve.Placed, cluster string) resource.Problem {
	line := max(p.ClustersLine, p.Line)
	if p.Format.OneCluster {
		return p.Problem(resource.Error, line, "%s names no configured cluster, and could be for any of %s. Name one, or give each cluster its own path",
			advice.ShownKey(p.Key), strings.Join(c.candidates(p), ", "))
	}
	names := c.toolClusters[cluster][p.Format.Tool]
	return p.Problem(resource.Error, line, "the %s documents under the path of cluster %s are for several clusters (%s), and it is not clear which of those %[2]s is. Give it that name in the configuration, or a path of its own",
		p.Format.Tool, cluster, strings.Join(names[:min(len(names), maxListed)], ", "))
}

// checkRoute warns of another tool's document that the name of its cluster keeps from all.
func (c *Catalog) checkRoute(p resolve.Placed) {
	if p.ToolCluster == "" || len(c.clustersOf(p)) > 0 || len(c.candidates(p)) == 0 {
		return
	}
	reason := "which is not in the configuration. " + advice.Or(p.ToolCluster, c.clusterNames(), "Correct the name, unless another controller has that cluster")
	if _, configured := c.cluster(p.ToolCluster); configured {
		reason = "whose path does not hold this file. Move the file, or correct the name"
	}
	c.report(p.Problem(resource.Warning, p.ClustersLine, "%s has no effect: it is for cluster %s, %s", advice.ShownKey(p.Key), advice.Shown(p.ToolCluster), reason))
}
