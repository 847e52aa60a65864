package manifest

import (
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// wanted holds, for each other tool, the names that its documents have for their clusters, sorted.
type wanted map[string][]string

func wantedBy(documents []placed, holds func(file string) bool) wanted {
	all := wanted{}
	for _, p := range documents {
		if p.wants == "" || !holds(p.file.Path) {
			continue
		}
		if i, found := slices.BinarySearch(all[p.format.tool], p.wants); !found {
			all[p.format.tool] = slices.Insert(all[p.format.tool], i, p.wants)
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
func (c *Catalog) route(p placed, cluster Cluster) route {
	switch {
	case !p.appliesTo(cluster, p.file.Path):
		return elsewhere
	case p.wants == cluster.Name, p.wants == "" && !p.format.oneCluster:
		return here
	}
	if named, configured := c.cluster(p.wants); configured && named.Broker == cluster.Broker {
		return elsewhere
	}
	names := c.wanted[cluster.Name][p.format.tool]
	switch {
	case p.format.oneCluster && len(c.candidates(p)) > 1:
		return unclear
	case p.format.oneCluster, len(names) == 1:
		return here
	case slices.Contains(names, cluster.Name):
		return elsewhere
	}
	return unclear
}

// candidates returns the clusters that a document could be for if it named none.
func (c *Catalog) candidates(p placed) []string {
	return slices.DeleteFunc(c.clusterNames(), func(name string) bool {
		cluster, _ := c.cluster(name)
		return !p.appliesTo(cluster, p.file.Path)
	})
}

const maxListed = 5

func (c *Catalog) unclearRoute(p placed, cluster string) resource.Problem {
	line := max(p.clustersLine, p.line)
	if p.format.oneCluster {
		return p.problem(resource.Error, line, "%s names no configured cluster, and could be for any of %s. Name one, or give each cluster its own path",
			shownKey(p.Key), strings.Join(c.candidates(p), ", "))
	}
	names := c.wanted[cluster][p.format.tool]
	return p.problem(resource.Error, line, "the %s documents under the path of cluster %s are for several clusters (%s), and it is not clear which of those %[2]s is. Give it that name in the configuration, or a path of its own",
		p.format.tool, cluster, strings.Join(names[:min(len(names), maxListed)], ", "))
}

// checkRoute warns of another tool's document that the name of its cluster keeps from all.
func (c *Catalog) checkRoute(p placed) {
	if p.wants == "" || len(c.clustersOf(p)) > 0 || len(c.candidates(p)) == 0 {
		return
	}
	reason := "which is not in the configuration. " + advise(p.wants, c.clusterNames(), "Correct the name, unless another controller has that cluster")
	if _, configured := c.cluster(p.wants); configured {
		reason = "whose path does not hold this file. Move the file, or correct the name"
	}
	c.report(p.problem(resource.Warning, p.clustersLine, "%s has no effect: it is for cluster %s, %s", shownKey(p.Key), shown(p.wants), reason))
}
