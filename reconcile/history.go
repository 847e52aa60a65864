package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"topicsync/gitsource"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
)

// History returns what changed, newest first. An empty cluster or name means all of them.
func (r *Reconciler) History(ctx context.Context, cluster, name string) ([]Event, error) {
	r.running.Lock()
	defer r.running.Unlock()
	clusters, err := r.choose(cluster)
	if err != nil {
		return nil, err
	}
	refs, err := r.cfg.Git.Fetch(ctx)
	if err != nil {
		return nil, err
	}
	events := []Event{}
	for _, c := range clusters {
		err := c.store.History(refs.Tips[c.store.Branch], func(at time.Time, recorded []record.Event) {
			for _, e := range slices.Backward(recorded) {
				if name == "" || e.Name == name {
					events = append(events, r.explain(c.Name, at, e))
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return b.Time.Compare(a.Time) })
	return events, nil
}

func (r *Reconciler) explain(cluster string, at time.Time, e record.Event) Event {
	event := Event{Time: at.UTC(), Cluster: cluster, Key: e.Key, What: string(e.What), Changes: []FieldChange{}, Review: e.Review}
	for _, c := range e.Changes {
		event.Changes = append(event.Changes, FieldChange(c))
	}
	switch {
	case e.Commit == "":
		event.By = "a change outside Git"
	case e.Cause == plan.ByRevert:
		event.By = "onDrift: revert"
	case e.Cause == plan.ByLapse:
		event.By = "topicsync, after the broker removed it"
	case e.Cause == plan.ByCommand:
		event.By = "sync --restore"
	case e.Cause == plan.ByRejection:
		event.By = cmp.Or(e.Reviewer, "a reviewer") + ", by closing the review"
	default:
		commit := r.blame(e)
		if commit.Ours {
			commit.Author = "a merged review"
		}
		event.Commit, event.By = commit.ID, cmp.Or(e.Reviewer, commit.Author, "a commit that is no longer in the repository")
	}
	return event
}

// blame finds the commit that changed the definition's file, among those that
// the pass applied together. Failing that, it is the last of them.
func (r *Reconciler) blame(e record.Event) gitsource.Commit {
	const depth = 200
	fileAt := func(commit string) string {
		files, _ := r.cfg.Git.Files(commit) // an unreadable commit ends the search just below
		file, _ := record.FindFile(files, e.File)
		return file.ID
	}
	blamed, applied := e.Commit, fileAt(e.Commit)
	for id, n := e.Commit, 0; id != e.After && id != "" && n < depth; n++ {
		parent, err := lineage.FirstParent(r.cfg.Git, id)
		if err != nil {
			break
		}
		if parent == "" || fileAt(parent) != applied {
			blamed = id
			break
		}
		id = parent
	}
	commit, _ := r.cfg.Git.Commit(blamed) // a force-push may have dropped it
	commit.ID = blamed
	return commit
}
