package reconcile

import (
	"slices"

	"topicsync/provider"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// noteHealth adds what the provider saw on the way to a cluster's report, whose resources are in order.
// A pull request's plan gets none of it: it is not that change's doing.
func (p *pass) noteHealth(cluster *ClusterReport, resources []Resource, s *stock) {
	monitor, ok := p.Provider.(provider.Monitor)
	if !ok || p.proposed != nil || len(s.endpoints) == 0 {
		return
	}
	condition := monitor.Condition()
	if !slices.ContainsFunc(s.endpoints, func(e provider.Listed) bool { return isHalt(e.Err) }) { // or it may be of another cluster
		cluster.Health = condition.Summary
	}
	for key, ailment := range condition.Unhealthy {
		i, reported := slices.BinarySearchFunc(resources, key, func(res Resource, key resource.Key) int { return res.Compare(key) })
		if !reported || s.stopped(key) != nil || resources[i].Action == plan.Delete && resources[i].Status == plan.InSync {
			continue
		}
		if resources[i].Health = ailment.Text; ailment.Down {
			cluster.Down++
		} else {
			cluster.Degraded++
		}
	}
}
