package page

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// However large the report, the page shows at most this many of each thing.
const (
	mostNeedy = 20
	pageSize  = 50
)

// urgency orders the statuses. The first four need attention.
var urgency = []plan.Status{plan.Failed, plan.Blocked, plan.Drifted, plan.Pending, plan.InSync, plan.Unmanaged}

type view struct {
	Version      string
	Now          time.Time
	Waiting      bool
	Health       health
	Clusters     []cluster
	Problems     list[resource.Problem]
	Needy        list[*reconcile.Resource]
	Search       search
	Events       []reconcile.Event
	EventsUnread bool
}

type list[T any] struct {
	Shown []T
	Total int
}

// LeftOut counts those that are not shown.
func (l list[T]) LeftOut() int { return l.Total - len(l.Shown) }

func firstOf[T any](all []T, n int) list[T] { return list[T]{all[:min(len(all), n)], len(all)} }

// health is a cluster's state. A greater rank is worse.
type health struct {
	rank                  int
	Class, Word, Headline string
}

var (
	healthy = health{0, "in-sync", "healthy", "Everything is in sync"}
	empty   = health{-1, "unmanaged", "empty", "Nothing is defined yet"}
	waiting = health{1, "pending", "waiting", "Waiting for the first pass"}
	pending = health{2, "pending", "pending", "Changes are under way"}
	drifted = health{3, "drifted", "drifted", "Something was changed outside Git"}
	blocked = health{4, "blocked", "blocked", "Something is blocked"}
	failing = health{5, "failed", "failing", "Something is failing"}
	stuck   = health{6, "failed", "stuck", "The pass is stuck, so this page is out of date"}
)

type cluster struct {
	reconcile.ClusterReport
	Health health
	Commit string
	Counts []count
}

type count struct {
	Status plan.Status
	N      int
}

func (p Page) view(r *http.Request) view {
	v := view{Version: p.Version, Now: time.Now(), Health: empty}
	report := p.Latest()
	if v.Waiting = report == nil; v.Waiting {
		report = &reconcile.Report{}
	} else {
		events, err := p.Recent()
		v.Events, v.EventsUnread = events, err != nil
	}
	synced := p.LastSyncs()
	for _, name := range p.Clusters {
		c := describeCluster(name, report)
		if c.LastSync = synced[name]; c.Health.rank > v.Health.rank {
			v.Health = c.Health
		}
		v.Clusters = append(v.Clusters, c)
	}
	if p.Stuck() {
		v.Health = stuck
	}
	problems := slices.Clone(report.Problems)
	slices.SortStableFunc(problems, func(a, b resource.Problem) int { return cmp.Compare(a.Severity, b.Severity) })
	v.Problems, v.Needy = firstOf(problems, mostNeedy), firstOf(needy(report), mostNeedy)
	v.Search = find(report.Resources, r.URL.Query())
	return v
}

func describeCluster(name string, report *reconcile.Report) cluster {
	c := cluster{ClusterReport: reconcile.ClusterReport{Name: name}}
	i := slices.IndexFunc(report.Clusters, func(c reconcile.ClusterReport) bool { return c.Name == name })
	if i >= 0 {
		c.ClusterReport, c.Commit = report.Clusters[i], report.Commit
	}
	counts := map[plan.Status]int{}
	for i := range report.Resources {
		if res := &report.Resources[i]; res.Cluster == name {
			counts[res.Status]++
		}
	}
	for _, status := range urgency {
		if counts[status] > 0 {
			c.Counts = append(c.Counts, count{status, counts[status]})
		}
	}
	erred := slices.ContainsFunc(report.Problems, func(p resource.Problem) bool {
		return p.Severity == resource.Error && (p.Cluster == name || p.Cluster == "")
	})
	switch {
	case erred || counts[plan.Failed] > 0:
		c.Health = failing
	case i < 0:
		c.Health = waiting
	case counts[plan.Blocked] > 0:
		c.Health = blocked
	case counts[plan.Drifted] > 0:
		c.Health = drifted
	case counts[plan.Pending] > 0:
		c.Health = pending
	case len(counts) == 0:
		c.Health = empty
	default:
		c.Health = healthy
	}
	return c
}

// needy returns what needs attention, the most urgent first, less what a problem already says.
func needy(report *reconcile.Report) []*reconcile.Resource {
	var found []*reconcile.Resource
	repeats := render.Repeats(*report)
	for _, status := range urgency[:4] {
		for i := range report.Resources {
			if res := &report.Resources[i]; res.Status == status && !repeats(*res) {
				found = append(found, res)
			}
		}
	}
	return found
}
