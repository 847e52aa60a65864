package provider

import (
	"context"

	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// An Assessor is a Provider that can say what its topics hold, and who reads them. It only
// reads: it joins no group, commits no offset, and needs no right to read messages. A group
// that matches one of the patterns in ignoreGroups is left out, as if it were not there.
type Assessor interface {
	// Assess returns, in order, each change's impact, or nil for one that has none. It
	// asks nothing about those. It never fails: what cannot be read is Unknown.
	Assess(ctx context.Context, stakes []Stake, ignoreGroups []string) []*impact.Impact

	// Survey returns, in order, the use of each topic, or nil for a resource that holds no messages.
	Survey(ctx context.Context, keys []resource.Key, ignoreGroups []string) []*impact.Use
}

// Stake is a change to what exists.
type Stake struct {
	Change
	// Discarding names the fields whose write the plan says can discard data. For a deletion it is resource.Exists.
	Discarding []string
}
