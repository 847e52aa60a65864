package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"topicsync/gitsource"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/internal/lease"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

// Pause is a request to hold writes, or to let them go on.
type Pause struct {
	// Cluster is empty for all of them, and Patterns for every name.
	Cluster  string
	Patterns []string
	By       string
	// Reason and For are a pause's. Without For, it lasts until it is lifted.
	Reason string
	For    time.Duration
}

// Paused is what became of one.
type Paused struct {
	// Holds lists the pauses that are now in force, and Lifted those that were ended.
	Holds  []Held `json:"holds"`
	Lifted []Held `json:"lifted,omitempty"`
	// UnderWay lists the writes that were begun before, and have not been seen to finish.
	UnderWay []Write            `json:"underWay,omitempty"`
	Problems []resource.Problem `json:"-"`
}

// Held is a hold on a cluster.
type Held struct {
	Cluster string `json:"cluster"`
	hold.Hold
}

// Write is some fields of a resource that have been announced.
type Write struct {
	Cluster string `json:"cluster"`
	resource.Key
	Fields []string `json:"fields"`
}

// Pause holds writes for every controller, and returns once none can send another. It needs only Git, and waits for no pass of its own.
func (r *Reconciler) Pause(ctx context.Context, request Pause) (result Paused) {
	now := r.cfg.Clock.Now().UTC().Truncate(time.Second)
	h := hold.Hold{Cause: hold.Paused, Reason: request.Reason, By: request.By, Since: now}
	if request.For > 0 {
		h.Until = now.Add(request.For)
	}
	patterns := request.Patterns
	if len(patterns) == 0 {
		patterns = []string{""}
	}
	records := r.amendRecords(ctx, request.Cluster, "Pause", &result, func(c *cluster, rec *record.Record) {
		for _, h.Pattern = range patterns {
			rec.Pause(c.Name, h)
		}
	})
	for _, c := range r.clusters {
		if records[c] == nil {
			continue
		}
		rec, err := r.outlastLease(ctx, c, records[c])
		if err != nil {
			result.Problems = append(result.Problems, c.problem(resource.Error, "The pause is recorded, but a pass that was writing may go on for up to a minute: %v", err))
		}
		for _, key := range rec.All().Select(func(key resource.Key, item record.Item) bool { return item.Entry != nil && len(item.Entry.Intent) > 0 }) {
			if _, held := hold.Longest(rec.Pauses, key); held {
				result.UnderWay = append(result.UnderWay, Write{c.Name, key, slices.Sorted(maps.Keys(rec.Get(key).Entry.Intent))})
			}
		}
		for _, pattern := range request.Patterns {
			if len(rec.All().Select(func(key resource.Key, _ record.Item) bool { return key.Matches(pattern) })) == 0 {
				result.Problems = append(result.Problems, c.problem(resource.Warning, "%q matches nothing that is managed on %s yet. It holds whatever comes to match it.", pattern, c.Name))
			}
		}
	}
	return result
}

// Resume lifts the pauses of just those patterns or, with none, every pause.
func (r *Reconciler) Resume(ctx context.Context, request Pause) (result Paused) {
	lifted := map[*cluster][]hold.Hold{}
	records := r.amendRecords(ctx, request.Cluster, "Resume", &result, func(c *cluster, rec *record.Record) {
		lifted[c] = rec.Resume(c.Name, request.By, func(h hold.Hold) bool {
			return len(request.Patterns) == 0 || slices.Contains(request.Patterns, h.Pattern)
		})
	})
	for _, c := range r.clusters {
		if records[c] != nil {
			result.Lifted = append(result.Lifted, heldOn(c.Name, lifted[c])...)
		}
	}
	for _, pattern := range request.Patterns {
		if len(result.Holds) > 0 && !slices.ContainsFunc(result.Lifted, func(h Held) bool { return h.Pattern == pattern }) {
			message := fmt.Sprintf("No pause is of just %s, and a pause is lifted only as a whole. Give a pattern as it was paused, or none to lift them all.", inert.Word(pattern))
			result.Problems = append(result.Problems, resource.Problem{Severity: resource.Error, Message: message})
		}
	}
	return result
}

func heldOn(cluster string, holds []hold.Hold) (all []Held) {
	for _, h := range holds {
		all = append(all, Held{cluster, h})
	}
	return all
}

// amendRecords changes each chosen cluster's record, and returns those that were saved. It leaves
// the lease in them as it is: whoever holds that finds that the branch has moved, and stops.
func (r *Reconciler) amendRecords(ctx context.Context, name, subject string, result *Paused, change func(*cluster, *record.Record)) map[*cluster]*record.Record {
	const tries = 20
	saved := map[*cluster]*record.Record{}
	clusters, err := r.choose(name)
	if err != nil {
		result.Problems = append(result.Problems, resource.Problem{Severity: resource.Error, Message: err.Error()})
	}
	for _, c := range clusters {
		var rec *record.Record
		store, err := record.Store{Git: r.cfg.Git, Branch: c.store.Branch}, gitsource.ErrMoved
		for try := 0; try < tries && errors.Is(err, gitsource.ErrMoved); try++ {
			if rec, err = r.fetchRecord(ctx, &store); err == nil {
				if change(c, rec); len(rec.Logged()) > 0 {
					err = store.Save(ctx, rec, subject, r.cfg.Clock.Now().UTC())
				}
			}
		}
		if err != nil {
			result.Problems = append(result.Problems, c.problem(resource.Error, "%s failed on %s, since its record cannot be saved: %v", subject, c.Name, err))
			continue
		}
		saved[c], result.Holds = rec, append(result.Holds, heldOn(c.Name, slices.DeleteFunc(slices.Clone(rec.Pauses), func(h hold.Hold) bool { return h.Over(r.cfg.Clock.Now()) }))...)
	}
	return saved
}

func (r *Reconciler) fetchRecord(ctx context.Context, store *record.Store) (*record.Record, error) {
	refs, err := r.cfg.Git.Fetch(ctx)
	if err != nil {
		return nil, err
	} else if refs.Head() == "" {
		return nil, errors.New("the repository has no commits yet")
	}
	return store.Load(refs.Tips[store.Branch])
}

// outlastLease waits until the lease that was taken before a pause has been given up or has run out. Any later one has seen the pause.
func (r *Reconciler) outlastLease(ctx context.Context, c *cluster, rec *record.Record) (*record.Record, error) {
	store, before, start := record.Store{Git: r.cfg.Git, Branch: c.store.Branch}, rec.Lease, r.cfg.Clock.Now()
	for before != nil && rec.Lease != nil && rec.Lease.Holder == before.Holder && rec.Lease.Expires.Equal(before.Expires) {
		now := r.cfg.Clock.Now()
		if now.Sub(start) >= lease.Length || now.After(before.Expires) {
			break
		} else if rec.Lease == before { // the first time round
			r.cfg.Log.Info("waiting for a pass that is writing to stop", "cluster", c.Name)
		}
		err := r.cfg.Clock.Sleep(ctx, time.Second/2)
		var later *record.Record
		if err == nil {
			later, err = r.fetchRecord(ctx, &store)
		}
		if err != nil {
			return rec, err
		}
		rec = later
	}
	return rec, nil
}
