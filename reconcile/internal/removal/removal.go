// Package removal asks Git's history whether a removed definition is to be deleted.
// The record has no say in that: only a commit can ask for a deletion.
package removal

import (
	"context"
	"maps"
	"slices"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Question is about some definitions that a cluster no longer has.
type Question struct {
	Cluster string
	// Removed holds the file that last defined each.
	Removed map[resource.Key]string
	// Now is the definitions without them.
	Now *manifest.Catalog

	History *lineage.History
	// Load reads a commit's definitions for Clusters.
	Load     func(commit string) (*manifest.Catalog, error)
	Clusters []manifest.Cluster
	// Verify says why a commit is not to be trusted.
	Verify func(commit string) error
}

// inquiry is a Question, and what has been read to answer it.
type inquiry struct {
	Question
	versions map[string]*versions    // by commit
	lasts    map[string]*lastVersion // by commit
	searches []*search
	// partial is apart from Load's, whose cache it would push out.
	partial manifest.Loader
}

// Ask returns what the history of a commit says of each removal.
func Ask(ctx context.Context, q Question, head string) (map[resource.Key]plan.Removal, error) {
	in := &inquiry{Question: q, versions: map[string]*versions{}, lasts: map[string]*lastVersion{}}
	removals := map[resource.Key]plan.Removal{}
	for _, key := range slices.SortedFunc(maps.Keys(q.Removed), resource.Key.Compare) {
		var err error
		if removals[key], err = in.removal(ctx, head, key); err != nil {
			return nil, err
		}
	}
	return removals, nil
}

func (q *inquiry) removal(ctx context.Context, head string, key resource.Key) (plan.Removal, error) {
	found, err := q.lastCommits(ctx, head, key)
	switch {
	case err != nil:
		return plan.Removal{}, err
	case len(found[unclear]) > 0:
		return plan.Removal{Spared: "its last version had an error, or was not for this cluster"}, nil
	case len(found[deletes]) == 0:
		return plan.Removal{}, nil
	}
	// Where merged branches disagree, the one that changed its mind has the last word.
	commit := found[deletes][0]
	for _, other := range found[keeps] {
		base, err := q.History.CommonAncestor(ctx, commit, other)
		if err != nil {
			return plan.Removal{}, err
		}
		before, err := q.versionsAt(ctx, base, "")
		if err != nil || before.of[key] != keeps {
			return plan.Removal{Spared: "another merged version of it says onRemove: keep"}, err
		}
	}
	return q.guard(key, commit)
}
