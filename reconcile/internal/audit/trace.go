package audit

import (
	"context"

	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/lineage"
)

// This file finds the people behind a commit of the tracked branch.

// Origin is who wrote and approved a commit.
type Origin struct {
	Author      string
	Approvers   []string
	PullRequest string
}

// Trace asks the forge, if it is one that knows. Otherwise, or with an error, it returns what Git alone says.
func Trace(ctx context.Context, history *lineage.History, f forge.Forge, id string) (o Origin, err error) {
	if commit, err := history.Commit(ctx, id); err == nil {
		o.Author = commit.Author
		if len(commit.Parents) > 1 { // its author only merged it
			commit, _ = history.Commit(ctx, commit.Parents[1])
			o.Author = commit.Author
		}
		if commit.Ours {
			o.Author = "topicsync"
		}
	}
	tracer, knows := f.(forge.Tracer)
	if !knows {
		return o, nil
	}
	merge, err := tracer.MergeOf(ctx, id)
	if err != nil || merge.Number == 0 {
		return o, err
	}
	// A squash may be committed in the name of whoever merged it.
	if merge.Author != "" && o.Author != "topicsync" {
		o.Author = merge.Author
	}
	o.PullRequest = merge.URL
	o.Approvers, err = tracer.Approvers(ctx, merge.Number)
	return o, err
}
