package provider

import "topicsync/reconcile/resource"

// A Monitor is a Provider that notices resources which exist and do not work as they should.
// That is never drift, and changes no plan.
type Monitor interface {
	// Condition tells what the last List, and the Reads since, have shown. It sends no request.
	Condition() Condition
}

// Condition is how well a cluster works. It is empty if nothing was seen to be wrong.
type Condition struct {
	// Summary speaks of all that the provider can see, defined or not.
	Summary   string
	Unhealthy map[resource.Key]Ailment
}

// Ailment is what is wrong with one resource.
type Ailment struct {
	// Text reads like "3 of 12 partitions are offline".
	Text string
	// Down says that some of its work is not being done. Otherwise it only has less to spare.
	Down bool
}
