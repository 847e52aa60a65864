package audit

import (
	"cmp"
	"context"
	"errors"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
)

// This file says who or what caused an event.

// Credit fills in the events that name nobody yet. path is the cluster's folder of definitions.
func Credit(ctx context.Context, history *lineage.History, path string, events []record.Event) error {
	// By the commits that a pass applied together, and then by file.
	byCommits := map[[2]string]map[string][]*record.Event{}
	for i := range events {
		e := &events[i]
		if e.By = cmp.Or(e.By, causeOutsideGit(e)); e.By != "" {
			continue
		}
		commits := [2]string{e.After, e.Commit}
		if byCommits[commits] == nil {
			byCommits[commits] = map[string][]*record.Event{}
		}
		byCommits[commits][e.File] = append(byCommits[commits][e.File], e)
	}
	for commits, byFile := range byCommits {
		if err := creditCommits(ctx, history, path, commits[0], commits[1], byFile); err != nil {
			return err
		}
	}
	return nil
}

func causeOutsideGit(e *record.Event) string {
	switch {
	case e.Commit == "":
		return "a change outside Git"
	case e.Cause == plan.ByRevert:
		return "onDrift: revert"
	case e.Cause == plan.ByLapse:
		return "topicsync, after the broker removed it"
	case e.Cause == plan.ByCommand:
		return "sync --restore"
	case e.Cause == plan.ByRejection:
		return cmp.Or(e.Reviewer, "a reviewer") + ", by closing the review"
	}
	return ""
}

// creditCommits credits the last commit that changed each file. If none that the pass
// applied did, it is the last of those that changed another of the cluster's, such as a profile.
func creditCommits(ctx context.Context, history *lineage.History, path, after, applied string, byFile map[string][]*record.Event) error {
	give := func(file string, commit gitsource.Commit) {
		if commit.Ours {
			commit.Author = "a merged review"
		}
		for _, e := range byFile[file] {
			e.By, e.Source = cmp.Or(e.Reviewer, commit.Author, "a commit that is no longer in the repository"), commit.ID
		}
		delete(byFile, file)
	}
	otherwise, ours := gitsource.Commit{ID: applied}, []manifest.Cluster{{Path: path}}
	var related bool
	for commit, err := range history.Line(ctx, applied) {
		var changes []gitsource.Change
		if err == nil {
			changes, err = history.Changed(ctx, commit.ID)
		}
		if commit.ID == applied {
			otherwise = commit
		}
		if errors.Is(err, gitsource.ErrNotFound) || errors.Is(err, gitsource.ErrTooLarge) || commit.ID == after && related {
			break
		} else if err != nil {
			return err
		}
		for _, change := range changes {
			if give(change.Path, commit); !related && manifest.Reads(ours, change.Path) {
				otherwise, related = commit, true
			}
		}
		if len(byFile) == 0 {
			return nil
		}
	}
	for file := range byFile {
		give(file, otherwise)
	}
	return nil
}
