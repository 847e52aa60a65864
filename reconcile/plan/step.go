package plan

import "topicsync/reconcile/resource"

// Status is where a resource stands.
type Status string

// The statuses.
const (
	InSync    Status = "in-sync"
	Pending   Status = "pending"
	Drifted   Status = "drifted"
	Blocked   Status = "blocked"
	Failed    Status = "failed"
	Unmanaged Status = "unmanaged"
)

// Action is what a pass does about a resource.
type Action string

// The actions.
const (
	None    Action = "none"
	Create  Action = "create"
	Update  Action = "update"
	Restore Action = "restore"
	Delete  Action = "delete"
	Adopt   Action = "adopt"
	Release Action = "release"
)

// Outcome is what a pass does about one field that differs.
type Outcome string

// The outcomes.
const (
	// Write gives the cluster Git's value.
	Write Outcome = "write"
	// Drift leaves the cluster's value, which was set outside Git.
	Drift Outcome = "drift"
	// Block leaves the cluster's value though Git asks for another.
	Block Outcome = "blocked"
)

// Diff is one field on which Git and the cluster differ. A creation lists every
// field; a deletion, and a resource deleted by hand, list only resource.Exists.
type Diff struct {
	Field   string         `json:"field"`
	Git     resource.Value `json:"git"`
	Live    resource.Value `json:"live"`
	Outcome Outcome        `json:"outcome,omitempty"`
	// Inherited is the value in effect on the side that is unset, if it is known.
	Inherited resource.Value `json:"inherited,omitzero"`
	// Discards says that giving the cluster Git's value can discard data.
	Discards bool `json:"canDiscardData,omitempty"`
}
