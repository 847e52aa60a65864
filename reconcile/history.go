package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/audit"
	"topicsync/reconcile/internal/lineage"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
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
	return r.events(ctx, refs, clusters, filter{func(key resource.Key) bool { return name == "" || key.Name == name }, time.Time{}, "", math.MaxInt})
}

// Search narrows the history. Its zero value takes everything.
type Search struct {
	Cluster, Team string
	Patterns      []string
	Since         time.Time
	Limit         int
}

func everything(resource.Key) bool { return true }

// filter picks events.
type filter struct {
	takes func(resource.Key) bool
	// It goes back to a time, and to the record's commit after another.
	since time.Time
	after string
	limit int
}

// Search is History, narrowed, with the people behind each commit.
func (r *Reconciler) Search(ctx context.Context, search Search) (events []Event, problems []resource.Problem) {
	var history *lineage.History
	problems = r.askEach(ctx, search.Cluster, func(p *pass) ([]resource.Problem, error) {
		// What is some resource's very name means that one alone.
		patterns := p.patternsIn(search.Patterns)
		found, err := r.events(ctx, p.refs, []*cluster{p.cluster}, filter{func(key resource.Key) bool {
			named := len(search.Patterns) == 0 || slices.ContainsFunc(patterns, key.Matches) || slices.ContainsFunc(search.Patterns, func(given string) bool { return names(given, key) })
			return named && (search.Team == "" || p.teamOf(key) == search.Team)
		}, search.Since, "", cmp.Or(search.Limit, math.MaxInt)})
		for i := range found {
			found[i].Team = p.teamOf(found[i].Key)
		}
		events, history = append(events, found...), p.history
		return nil, err
	})
	slices.SortStableFunc(events, func(a, b Event) int { return b.Time.Compare(a.Time) })
	events = events[:min(len(events), cmp.Or(search.Limit, math.MaxInt))]
	if err := trace(ctx, history, r.cfg.Forge, events); err != nil {
		problems = append(problems, resource.Problem{Severity: resource.Warning, Message: "Some events lack their pull request and approvers: " + err.Error()})
	}
	return events, problems
}

// trace asks the forge about each commit once, and no more after it has failed.
func trace(ctx context.Context, history *lineage.History, forge forge.Forge, events []Event) (err error) {
	const mostTraced = 200
	origins := map[string]audit.Origin{}
	for i := range events {
		e := &events[i]
		if _, known := origins[e.Commit]; !known && e.Commit != "" {
			if len(origins) == mostTraced && forge != nil {
				forge, err = nil, fmt.Errorf("the forge is asked about the latest %d commits only. Narrow the history with a pattern", mostTraced)
			}
			var failure error
			if origins[e.Commit], failure = audit.Trace(ctx, history, forge, e.Commit); failure != nil {
				forge, err = nil, failure
			}
		}
		o := origins[e.Commit]
		if e.Review != "" && o.Author != "" { // whoever last pushed to it, or whichever account opened it
			o.Author = "topicsync"
		}
		e.Author, e.Approvers, e.PullRequest = o.Author, o.Approvers, cmp.Or(o.PullRequest, e.Review)
	}
	return err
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
	return r.events(ctx, refs, clusters, filter{takes: everything, limit: limit})
}

// Timeline is the latest events, newest first. Cut says that there are older ones.
type Timeline struct {
	Events []Event
	Cut    bool

	// tips holds the commit up to which each cluster's record has been read.
	tips map[string]string
}

// Follow returns a timeline brought up to the last fetch, or with an error as it was. It reads only what is new, asks no forge, and waits for no pass.
func (r *Reconciler) Follow(ctx context.Context, name string, earlier Timeline) (Timeline, error) {
	const most = 20_000
	clusters, errChoice := r.choose(name)
	refs, errRefs := r.cfg.Git.Cached()
	if err := errors.Join(errChoice, errRefs); err != nil {
		return earlier, err
	}
	later, history := Timeline{Events: earlier.Events, Cut: earlier.Cut, tips: map[string]string{}}, lineage.New(r.cfg.Git)
	for _, c := range clusters {
		tip, read := refs.Tips[c.store.Branch], earlier.tips[c.Name]
		if later.tips[c.Name] = tip; tip == read {
			continue
		}
		if follows, _ := history.Includes(ctx, tip, read); read != "" && !follows { // the record was rewritten
			later.Events, read = slices.DeleteFunc(slices.Clone(later.Events), func(e Event) bool { return e.Cluster == c.Name }), ""
		}
		events, err := r.events(ctx, refs, []*cluster{c}, filter{takes: everything, after: read, limit: most + 1})
		if err = errors.Join(err, trace(ctx, history, nil, events)); err != nil {
			return earlier, err
		}
		later.Events = append(events, later.Events...)
		slices.SortStableFunc(later.Events, func(a, b Event) int { return b.Time.Compare(a.Time) })
	}
	later.Events, later.Cut = later.Events[:min(len(later.Events), most)], later.Cut || len(later.Events) > most
	return later, nil
}

func (r *Reconciler) events(ctx context.Context, refs gitsource.Refs, clusters []*cluster, f filter) ([]Event, error) {
	events, history := []Event{}, lineage.New(r.cfg.Git)
	for _, c := range clusters {
		recorded, times, err := c.recordedEvents(ctx, history, refs.Tips[c.store.Branch], f)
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
	return events[:min(len(events), f.limit)], nil
}

func (c *cluster) recordedEvents(ctx context.Context, history *lineage.History, tip string, f filter) (all []record.Event, times []time.Time, _ error) {
	for commit, err := range history.Line(ctx, tip) {
		if err != nil {
			return nil, nil, err
		}
		if commit.Ours && commit.Time.Before(f.since) || commit.ID == f.after {
			break
		}
		events, err := c.store.Events(commit)
		if err != nil {
			return nil, nil, err
		}
		for e := range events {
			if !f.takes(e.Key) {
				continue
			}
			if all, times = append(all, e), append(times, commit.Time.UTC()); len(all) == f.limit {
				return all, times, nil
			}
		}
	}
	return all, times, nil
}
