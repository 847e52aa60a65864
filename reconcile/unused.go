package reconcile

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// UnusedTopic is a topic that nobody has written to lately, and that no known reader is reading.
type UnusedTopic struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	// LastWrite is zero if there was none, or the broker no longer knows. There has been none since IdleSince.
	LastWrite time.Time `json:"lastWrite,omitzero"`
	IdleSince time.Time `json:"idleSince"`
	Messages  *int64    `json:"messages,omitempty"`
	Bytes     *int64    `json:"bytes,omitempty"`
	// Groups holds those that have read it, none of which is active.
	Groups []impact.Group `json:"groups"`
	Team   string         `json:"team"`
	// File is empty if Git does not define it.
	File string `json:"file"`
}

// Unused returns the topics in scope with no write for some time and no active reader, the
// largest first. What cannot be judged is left out, with a warning. An empty name means every cluster.
func (r *Reconciler) Unused(ctx context.Context, name string, idle time.Duration) ([]UnusedTopic, []resource.Problem) {
	var topics []UnusedTopic
	problems := r.askEach(ctx, name, func(p *pass) ([]resource.Problem, error) {
		found, problems, err := p.unused(ctx, idle)
		topics = append(topics, found...)
		return problems, err
	})
	size := func(n *int64) int64 { return *cmp.Or(n, new(int64)) }
	slices.SortStableFunc(topics, func(a, b UnusedTopic) int {
		return cmp.Or(cmp.Compare(size(b.Bytes), size(a.Bytes)), cmp.Compare(size(b.Messages), size(a.Messages)))
	})
	return topics, problems
}

// askEach puts a question to each chosen cluster, with its definitions and record at hand.
func (r *Reconciler) askEach(ctx context.Context, name string, ask func(*pass) ([]resource.Problem, error)) []resource.Problem {
	r.running.Lock()
	defer r.running.Unlock()
	var report Report
	clusters, err := r.choose(name)
	var snap *snapshot
	if err == nil {
		snap, err = r.snapshot(ctx, Options{})
	}
	if err != nil {
		report.fail("%v", err)
	}
	for i := 0; i < len(clusters) && snap != nil; i++ {
		var problems []resource.Problem
		p, err := clusters[i].begin(&r.cfg, snap, Options{}, false)
		if err == nil {
			problems, err = ask(p)
		}
		if report.Problems = append(report.Problems, problems...); err != nil {
			report.Problems = append(report.Problems, p.problem(resource.Error, "%v", err))
		}
	}
	return report.Problems
}

func (p *pass) unused(ctx context.Context, idle time.Duration) (topics []UnusedTopic, problems []resource.Problem, _ error) {
	assessor, can := p.Provider.(provider.Assessor)
	if !can {
		return nil, []resource.Problem{p.problem(resource.Warning, "Its provider cannot say how topics are used.")}, nil
	}
	s, err := p.takeStock(ctx)
	if err != nil {
		return nil, nil, err
	}
	ages, err := p.ages(ctx)
	if err != nil {
		return nil, nil, err
	}
	keys := slices.DeleteFunc(slices.Clone(s.Keys), func(key resource.Key) bool { return !p.wants(key) && p.definition(key) == nil })
	unjudged, cutoff := map[string][]string{}, p.cfg.Clock.Now().Add(-idle)
	for i, use := range assessor.Survey(ctx, keys, p.IgnoreGroups) {
		if use == nil || use.LastWrite.After(cutoff) || slices.ContainsFunc(use.Groups, func(g impact.Group) bool { return g.Active }) {
			continue
		}
		key, age, since := keys[i], ages[keys[i]], use.IdleSince
		if found := p.record.Get(key).Found; found != nil {
			age.known = found.Since
		}
		if use.NeverWritten {
			since = age.known
		}
		switch {
		case use.Unknown != "":
			unjudged[use.Unknown] = append(unjudged[use.Unknown], key.Name)
		case since.IsZero() || since.After(cutoff) || age.created.After(cutoff): // producers choose timestamps, so a new topic can hold old ones
			const tooNew = "too new to judge, or with no sign of how long it has been idle"
			unjudged[tooNew] = append(unjudged[tooNew], key.Name)
		default:
			topic := UnusedTopic{Cluster: p.Name, Name: key.Name, Team: p.teamOf(key), LastWrite: use.LastWrite.UTC(), IdleSince: since.UTC(), Messages: use.Messages, Bytes: use.Bytes, Groups: append([]impact.Group{}, use.Groups...)}
			if def := p.definition(key); def != nil {
				topic.File = def.File
			}
			topics = append(topics, topic)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(unjudged)) {
		problems = append(problems, p.problem(resource.Warning, "Not judged (%s): %s.", reason, inert.Some(unjudged[reason])))
	}
	return topics, problems, nil
}

// age is what the history shows of how long a resource has been there.
type age struct {
	// known is a time at which it already existed. created is zero unless it was seen to begin then.
	known, created time.Time
}

func (p *pass) ages(ctx context.Context) (map[resource.Key]age, error) {
	events, times, err := p.recordedEvents(ctx, p.history, p.record.Tip(), filter{takes: everything, limit: math.MaxInt})
	ages := map[resource.Key]age{}
	for i, e := range slices.Backward(events) {
		began := slices.ContainsFunc(e.Changes, func(c plan.Change) bool { return c.Field == resource.Exists && c.To == resource.Present })
		switch {
		case began || e.What == plan.SawRecreated:
			ages[e.Key] = age{times[i], times[i]}
		case e.What == plan.Happening(plan.Adopt):
			ages[e.Key] = age{known: times[i]}
		case e.What == plan.Happening(plan.Release) || e.What == plan.Happening(plan.Delete):
			delete(ages, e.Key)
		}
	}
	return ages, err
}
