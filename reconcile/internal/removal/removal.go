// Package removal asks Git's history whether a removed definition is to be deleted.
// The record has no say in that: only a commit can ask for a deletion.
package removal

import (
	"context"
	"fmt"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/source"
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
	Source  *source.Source
	// Verify says why a commit is not to be trusted.
	Verify func(commit string) error
}

// inquiry is a Question, and what has been read to answer it.
type inquiry struct {
	Question
	versions map[string]*versions    // by commit
	lasts    map[string]*lastVersion // by commit
	searches []*search
	// partial is apart from the source's loader, whose cache it would push out.
	partial manifest.Loader
}

// Ask returns what history says of each removal. With several heads, any of them can ask for a deletion.
func Ask(ctx context.Context, q Question, heads ...string) map[resource.Key]plan.Removal {
	removals, keys := map[resource.Key]plan.Removal{}, resource.SortedKeys(q.Removed)
	for _, head := range heads {
		in := &inquiry{Question: q, versions: map[string]*versions{}, lasts: map[string]*lastVersion{}}
		for _, key := range keys {
			if head == "" || removals[key].Delete {
				continue
			}
			var err error
			if removals[key], err = in.removal(ctx, head, key); err != nil {
				return holdAll(keys, err)
			}
		}
	}
	return removals
}

func holdAll(keys []resource.Key, err error) map[resource.Key]plan.Removal {
	removals := map[resource.Key]plan.Removal{}
	for _, key := range keys {
		removals[key] = plan.Removal{Hold: fmt.Sprintf("Its definition was removed, and its last version cannot be read: %v", err)}
	}
	return removals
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
