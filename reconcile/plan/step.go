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
	// HandDiscards says, in a report, that the live value, which was set by hand, can discard what Git's would keep.
	HandDiscards bool `json:"handChangeCanDiscardData,omitempty"`
	// Patch is, in a report, the unified diff of a text.
	Patch string `json:"diff,omitempty"`
}

// Step is the plan for one resource.
type Step struct {
	Status Status
	// Eventually is the status once Action has been carried out.
	Eventually Status
	Action     Action
	Diffs      []Diff
	// Notes explain the status; Warnings are about values that are in sync all the same.
	Notes, Warnings []Note

	// Entry is what the record must hold before Set is sent. Nil forgets the resource.
	Entry *Entry
	// Set holds the writes to send.
	Set resource.Values
	// Held holds writes that the broker refused before; a check may clear them for Input.Retry.
	Held resource.Values
	// Events are what happened to the resource since Input.Entry, for the log and the history.
	Events []Event
}

// Note is a sentence for the user, about one field or, if Field is empty, the resource.
type Note struct{ Field, Text string }

// Event is one thing that happened to a resource, and to any number of its fields.
type Event struct {
	What Happening `json:"event"`
	// Cause is set for a write.
	Cause   Cause    `json:"cause,omitempty"`
	Changes []Change `json:"fields,omitempty"`
}

// Change is one field's part in an event.
type Change struct {
	Field string         `json:"field"`
	From  resource.Value `json:"from"`
	To    resource.Value `json:"to"`
}

// Happening is a kind of event: an Action that was done, or one of these.
type Happening string

// The happenings that are not actions.
const (
	SawDrift     Happening = "drift"
	Accepted     Happening = "accept"
	SawRecreated Happening = "recreated"
)
