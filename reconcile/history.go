package reconcile

import (
	"context"
	"math"
	"slices"
	"time"

	"topicsync/gitsource"
	"topicsync/reconcile/internal/audit"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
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
	return r.events(ctx, refs, clusters, name, math.MaxInt)
}

// Recent returns the latest events as of the last fetch, newest first. It waits for no pass.
func (r *Reconciler) Recent(ctx context.Context, cluster string, limit int) ([]Event, error) {
	clusters, err := r.choose(cluster)
	if err != nil {
		return nil, err
	}
	refs, err := r.cfg.Git.Cached()
	if err != nil {
		return nil, err
	}
	return r.events(ctx, refs, clusters, "", limit)
}

func (r *Reconciler) events(ctx context.Context, refs gitsource.Refs, clusters []*cluster, name string, limit int) ([]Event, error) {
	events, history := []Event{}, lineage.New(r.cfg.Git)
	for _, c := range clusters {
		recorded, times, err := c.recordedEvents(ctx, history, refs.Tips[c.store.Branch], name, limit)
		if err == nil {
			err = audit.Credits{History: history, Path: c.Path}.Give(ctx, recorded)
		}
		if err != nil {
			return nil, err
		}
		for i, e := range recorded {
			event := Event{Time: times[i], Cluster: c.Name, Key: e.Key, What: string(e.What), Changes: []FieldChange{}, By: e.By, Commit: e.Source, Review: e.Review, Reason: e.Reason}
			for _, change := range e.Changes {
				event.Changes = append(event.Changes, FieldChange(change))
			}
			events = append(events, event)
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return b.Time.Compare(a.Time) })
	return events[:min(len(events), limit)], nil
}

func (c *cluster) recordedEvents(ctx context.Context, history *lineage.History, tip, name string, limit int) (all []record.Event, times []time.Time, _ error) {
	for commit, err := range history.Line(ctx, tip) {
		if err != nil {
			return nil, nil, err
		}
		events, err := c.store.Events(commit)
		if err != nil {
			return nil, nil, err
		}
		for e := range events {
			if name != "" && e.Name != name {
				continue
			}
			if all, times = append(all, e), append(times, commit.Time.UTC()); len(all) == limit {
				return all, times, nil
			}
		}
	}
	return all, times, nil
}
