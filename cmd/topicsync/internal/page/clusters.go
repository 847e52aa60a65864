package page

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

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
	empty    = health{0, "unmanaged", "empty", "Nothing is defined yet"}
	healthy  = health{1, "in-sync", "healthy", "Everything is in sync"}
	waiting  = health{2, "pending", "waiting", "Waiting for the first pass"}
	changing = health{3, "pending", "pending", "Changes are under way"}
	holding  = health{4, "pending", "held", "Changes are held"}
	drifting = health{5, "drifted", "drifted", "Something was changed outside Git"}
	blocking = health{6, "blocked", "blocked", "Something is blocked"}
	ailing   = health{7, "failed", "unhealthy", "Something is unhealthy"}
	failing  = health{8, "failed", "failing", "Something is failing"}
	stuck    = health{9, "failed", "stuck", "The pass is stuck, so this page is out of date"}
)

type cluster struct {
	reconcile.ClusterReport
	health health
	counts map[plan.Status]int
}

func (v view) clusters() (all []cluster) {
	synced := v.LastSyncs()
	for _, name := range v.Clusters {
		c := describeCluster(name, v.report)
		c.Name, c.LastSync = name, synced[name]
		all = append(all, c)
	}
	slices.SortStableFunc(all, func(a, b cluster) int { return b.health.rank - a.health.rank })
	return all
}

func describeCluster(name string, report *reconcile.Report) cluster {
	c, held := cluster{counts: map[plan.Status]int{}}, 0
	i := slices.IndexFunc(report.Clusters, func(c reconcile.ClusterReport) bool { return c.Name == name })
	if i >= 0 {
		c.ClusterReport = report.Clusters[i]
	}
	for i := range report.Resources {
		if res := &report.Resources[i]; res.Cluster == name {
			c.counts[res.Status]++
			held += min(len(res.Held), 1)
		}
	}
	switch erred := slices.ContainsFunc(report.Problems, func(p resource.Problem) bool { return p.Severity == resource.Error && report.Concerns(name, p) }); {
	case erred || c.counts[plan.Failed] > 0:
		c.health = failing
	case i < 0:
		c.health = waiting
	case c.Health != "" || c.Down+c.Degraded > 0:
		c.health = ailing
	case c.counts[plan.Blocked] > 0:
		c.health = blocking
	case c.counts[plan.Drifted] > 0:
		c.health = drifting
	case held > 0:
		c.health = holding
	case c.counts[plan.Pending] > 0:
		c.health = changing
	case len(c.counts) == 0:
		c.health = empty
	default:
		c.health = healthy
	}
	return c
}

func (v view) worstHealth(worstFirst []cluster) health {
	if v.Stuck() {
		return stuck
	} else if len(worstFirst) == 0 {
		return empty
	}
	return worstFirst[0].health
}

func (v view) clusterCard(c cluster) g.Node {
	// A cluster that cannot be read has not received the pass's commit.
	reached, synced, notes := v.report.Commit, text("never"), g.Group{}
	if c.Error != "" {
		reached = cmp.Or(c.SyncedCommit, c.LastCommit)
		notes = append(notes, fact("Error", text(c.Error), g.If(!c.FailingSince.IsZero(), h.Small(quiet, text("Failing since "), moment(c.FailingSince)))))
	}
	if !c.LastSync.IsZero() {
		synced = moment(c.LastSync)
	}
	for _, held := range v.report.Holds {
		if held.Cluster == c.Name {
			notes = append(notes, fact("Hold", text(sentence(render.Hold(held)))))
		}
	}
	offers := g.Group{reviewLink(c.Discovery)}
	for _, team := range v.report.Teams {
		if team.Cluster == c.Name && team.Discovery != nil {
			offers = append(offers, h.Small(text("Team "+team.Name+": "), reviewLink(team.Discovery)))
		}
	}
	return h.Article(h.Class("card"), h.Data("key", c.Name),
		h.H2(text(c.Name), space, badge(c.health.class, c.health.word)),
		h.Dl(
			notes,
			g.If(c.Health != "", fact("Health", text(sentence(c.Health)))),
			fact("Resources", byStatus(c)),
			g.If(reached != "", fact("Commit", v.commitLink(reached))),
			fact("Last sync", synced),
			g.If(c.Discovered > 0, fact("Not in Git", text(render.Count(c.Discovered, "resource")), g.If(c.Discovery != nil, dot), offers)),
		),
	)
}

func byStatus(c cluster) g.Node {
	var parts g.Group
	for _, status := range []plan.Status{plan.Failed, plan.Blocked, plan.Drifted, plan.Pending, plan.InSync, plan.Unmanaged} {
		if address := "./?" + (url.Values{"cluster": {c.Name}, "status": {string(status)}}).Encode() + "#search"; c.counts[status] > 0 {
			parts = append(parts, text(", "), link(address, fmt.Sprintf("%d %s", c.counts[status], status)))
		}
	}
	if len(parts) == 0 {
		return text("none")
	}
	return parts[1:]
}
