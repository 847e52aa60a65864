package render

import (
	"fmt"
	"strings"

	"topicsync/reconcile"
	"topicsync/reconcile/plan"
)

// addTeams shows each team's discovery and, in a status or if the team has a change, its use against its budget.
func addTeams(view View, report reconcile.Report, sections map[string]section) {
	changing := map[[2]string]bool{}
	for i := 0; i < len(report.Resources) && len(report.Teams) > 0; i++ {
		if res := &report.Resources[i]; res.Action != plan.None || res.Status == plan.Blocked {
			changing[[2]string{res.Cluster, res.Team}] = true
		}
	}
	for _, t := range report.Teams {
		s := sections[t.Cluster]
		if use := Use(t); use != "" && (view == Status || changing[[2]string{t.Cluster, t.Name}]) {
			s.budgets = append(s.budgets, "team "+t.Name+" defines "+use)
		}
		if t.Discovery != nil {
			s.remarks = append(s.remarks, strings.TrimSpace("what team "+t.Name+" owns and Git lacks is offered for adoption: "+reviewLabel(t.Discovery)+" "+t.Discovery.URL))
		}
		s.cluster = t.Cluster
		sections[t.Cluster] = s
	}
}

// Use words a team's use against its budget, or returns "" if it has none.
func Use(t reconcile.TeamReport) string {
	var parts []string
	if t.Budget.Topics >= 0 {
		parts = append(parts, fmt.Sprintf("%d of its %s", t.Use.Topics, Count(t.Budget.Topics, "topic")))
	}
	if t.Budget.Partitions >= 0 {
		parts = append(parts, fmt.Sprintf("%d of its %s", t.Use.Partitions, Count(t.Budget.Partitions, "partition")))
	}
	return strings.Join(parts, " and ")
}
