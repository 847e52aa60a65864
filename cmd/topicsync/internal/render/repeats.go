package render

import (
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Repeats returns a test for the resources that only repeat one of the report's
// problems: an invalid definition, or each of the thousands on a cluster that is down.
func Repeats(report reconcile.Report) func(reconcile.Resource) bool {
	down, said := map[string]bool{}, map[resource.Problem]bool{}
	for _, cluster := range report.Clusters {
		down[cluster.Name] = cluster.Error != ""
	}
	for _, p := range report.Problems {
		said[resource.Problem{File: p.File, Line: p.Line, Message: p.Message}] = true
	}
	return func(res reconcile.Resource) bool {
		if len(res.Fields) > 0 || res.Action != plan.None {
			return false
		}
		return res.Status == plan.Failed && down[res.Cluster] || said[resource.Problem{File: res.File, Line: res.Line, Message: res.Message}]
	}
}
