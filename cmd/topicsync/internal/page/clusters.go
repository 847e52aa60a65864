package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// health is a cluster's state. A greater rank is worse.
type health struct {
	rank                  int
	class, word, headline string
}

var (
	empty   = health{0, "unmanaged", "empty", "Nothing is defined yet"}
	healthy = health{1, "in-sync", "healthy", "Everything is in sync"}
	waiting = health{2, "pending", "waiting", "Waiting for the first pass"}
	pending = health{3, "pending", "pending", "Changes are under way"}
	drifted = health{4, "drifted", "drifted", "Something was changed outside Git"}
	blocked = health{5, "blocked", "blocked", "Something is blocked"}
	failing = health{6, "failed", "failing", "Something is failing"}
	stuck   = health{7, "failed", "stuck", "The pass is stuck, so this page is out of date"}
)

type cluster struct {
	reconcile.ClusterReport
	health health
	commit string
	counts map[plan.Status]int
}

func describeCluster(name string, report *reconcile.Report, lastSync time.Time) cluster {
	c := cluster{counts: map[plan.Status]int{}}
	i := slices.IndexFunc(report.Clusters, func(c reconcile.ClusterReport) bool { return c.Name == name })
	if i >= 0 {
		c.ClusterReport, c.commit = report.Clusters[i], report.Commit
	}
	c.Name, c.LastSync = name, lastSync
	for i := range report.Resources {
		if res := &report.Resources[i]; res.Cluster == name {
			c.counts[res.Status]++
		}
	}
	erred := slices.ContainsFunc(report.Problems, func(p resource.Problem) bool {
		return p.Severity == resource.Error && (p.Cluster == name || p.Cluster == "")
	})
	switch {
	case erred || c.counts[plan.Failed] > 0:
		c.health = failing
	case i < 0:
		c.health = waiting
	case c.counts[plan.Blocked] > 0:
		c.health = blocked
	case c.counts[plan.Drifted] > 0:
		c.health = drifted
	case c.counts[plan.Pending] > 0:
		c.health = pending
	case len(c.counts) == 0:
		c.health = empty
	default:
		c.health = healthy
	}
	return c
}

func worstHealth(clusters []cluster) health {
	worst := empty
	for _, c := range clusters {
		if c.health.rank > worst.rank {
			worst = c.health
		}
	}
	return worst
}

func clustersSection(s snapshot) g.Node {
	return h.Section(h.Class("clusters"), h.Aria("label", "Clusters"), g.Map(s.clusters, clusterCard))
}

func clusterCard(c cluster) g.Node {
	commit, synced := text("none"), text("never")
	if c.commit != "" {
		commit = code(render.ShortCommit(c.commit))
	}
	if !c.LastSync.IsZero() {
		synced = moment(c.LastSync)
	}
	fact := func(name string, value ...g.Node) g.Node { return g.Group{h.Dt(text(name)), h.Dd(value...)} }
	return h.Article(h.Class("card"),
		h.H2(text(c.Name), space, badge(c.health.class, c.health.word)),
		h.Dl(
			fact("Resources", text(cmp.Or(byStatus(c.counts), "none"))),
			fact("Commit", commit),
			fact("Last sync", synced),
			g.If(c.Discovered > 0, fact("Not in Git", text(render.Count(c.Discovered, "resource")), g.If(c.Discovery != nil, dot), reviewLink(c.Discovery))),
		),
	)
}

func byStatus(counts map[plan.Status]int) string {
	var parts []string
	for _, status := range slices.Concat(needAttention, []plan.Status{plan.InSync, plan.Unmanaged}) {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}
