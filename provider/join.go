package provider

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// Endpoint is one of the servers that make up a cluster, such as its brokers or a schema registry.
type Endpoint struct {
	// Name is empty for the brokers.
	Name string
	// Serves reports whether a resource is this endpoint's.
	Serves   func(resource.Key) bool
	Provider Provider
}

// Listed is how one endpoint answered a List.
type Listed struct {
	Name   string
	Serves func(resource.Key) bool
	// Place, if set, narrows that to the resources whose resource.ConnectCluster it is.
	Place string
	// ID is its Inventory's ClusterID. Err says why it has none.
	ID  string
	Err error
}

// Join makes one Provider of several, each of which fails alone. The brokers come first, and the
// others in the order in which their resources are to be created. Deletions go the other way.
func Join(endpoints ...Endpoint) Provider { return joined(endpoints) }

type joined []Endpoint

// List never fails: each endpoint's error is in the inventory.
func (j joined) List(ctx context.Context) (Inventory, error) {
	parts, all := make([]Inventory, len(j)), Inventory{}
	var listing sync.WaitGroup
	for i, e := range j {
		listing.Go(func() {
			var err error
			if parts[i], err = e.Provider.List(ctx); parts[i].Endpoints == nil {
				parts[i].Endpoints = []Listed{{Name: e.Name, Serves: e.Serves, ID: parts[i].ClusterID, Err: err}}
			}
		})
	}
	listing.Wait()
	for _, part := range parts {
		all.Keys, all.Endpoints = append(all.Keys, part.Keys...), append(all.Endpoints, part.Endpoints...)
	}
	all.ClusterID = parts[0].ClusterID
	return all, nil
}

func (j joined) Read(ctx context.Context, query Query) ([]resource.Live, error) {
	lives := slices.Repeat([]resource.Live{{Unreadable: unserved}}, len(query.Wanted))
	var reading sync.WaitGroup
	for _, e := range j {
		reading.Go(func() {
			share(query.Wanted, lives, func(w Want) bool { return e.Serves(w.Key) }, func(wanted []Want) []resource.Live {
				part, err := e.Provider.Read(ctx, Query{Wanted: wanted, Careful: query.Careful})
				if err != nil {
					return slices.Repeat([]resource.Live{{Unreadable: err.Error()}}, len(wanted))
				}
				return part
			})
		})
	}
	reading.Wait()
	return lives, nil
}

// unserved makes a resource unreadable, and so nothing is ever sent for it.
const unserved = "the cluster's configuration has no endpoint for it"

func (j joined) Check(ctx context.Context, changes []Change) []error {
	errs := make([]error, len(changes))
	for _, e := range j {
		share(changes, errs, e.servesChange, func(part []Change) []error { return e.Provider.Check(ctx, part) })
	}
	return errs
}

func (j joined) Veto(ctx context.Context, changes []Change) []string {
	reasons := make([]string, len(changes))
	for _, e := range j {
		if vetoer, ok := e.Provider.(Vetoer); ok {
			share(changes, reasons, e.servesChange, func(part []Change) []string { return vetoer.Veto(ctx, part) })
		}
	}
	return reasons
}

func (j joined) Condition() Condition {
	all := Condition{Unhealthy: map[resource.Key]Ailment{}}
	for _, e := range j {
		if monitor, ok := e.Provider.(Monitor); ok {
			own := monitor.Condition()
			all.Summary = strings.Trim(all.Summary+"; "+own.Summary, "; ")
			maps.Copy(all.Unhealthy, own.Unhealthy)
		}
	}
	return all
}

// Assess takes an endpoint that is no Assessor to hold no messages, as does Survey.
func (j joined) Assess(ctx context.Context, stakes []Stake, ignoreGroups []string) []*impact.Impact {
	impacts := make([]*impact.Impact, len(stakes))
	for _, e := range j {
		if assessor, ok := e.Provider.(Assessor); ok {
			share(stakes, impacts, func(s Stake) bool { return e.Serves(s.Key) }, func(part []Stake) []*impact.Impact { return assessor.Assess(ctx, part, ignoreGroups) })
		}
	}
	return impacts
}

func (j joined) Survey(ctx context.Context, keys []resource.Key, ignoreGroups []string) []*impact.Use {
	uses := make([]*impact.Use, len(keys))
	for _, e := range j {
		if assessor, ok := e.Provider.(Assessor); ok {
			share(keys, uses, e.Serves, func(part []resource.Key) []*impact.Use { return assessor.Survey(ctx, part, ignoreGroups) })
		}
	}
	return uses
}

func (j joined) DiagnoseConnection(ctx context.Context) []Finding {
	return j.diagnose(func(_ Endpoint, d Diagnoser) []Finding { return d.DiagnoseConnection(ctx) })
}

func (j joined) DiagnosePermissions(ctx context.Context, needs []Need) []Finding {
	return j.diagnose(func(e Endpoint, d Diagnoser) []Finding {
		return d.DiagnosePermissions(ctx, slices.DeleteFunc(slices.Clone(needs), func(need Need) bool { return !e.Serves(need.Key) }))
	})
}

// diagnose puts each endpoint's name before its checks.
func (j joined) diagnose(ask func(Endpoint, Diagnoser) []Finding) (findings []Finding) {
	for _, e := range j {
		if diagnoser, ok := e.Provider.(Diagnoser); ok {
			for _, finding := range ask(e, diagnoser) {
				finding.Check = strings.TrimSpace(e.Name + " " + finding.Check)
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// Apply gives the brokers all of their changes at once, since they have an order of their own:
// after the other endpoints' deletions, and before the rest.
func (j joined) Apply(ctx context.Context, changes []Change, proceed func() error) []Result {
	results := make([]Result, len(changes))
	apply := func(e Endpoint, turn func(Change) bool) {
		share(changes, results, func(c Change) bool { return e.Serves(c.Key) && turn(c) }, func(part []Change) []Result { return e.Provider.Apply(ctx, part, proceed) })
	}
	for _, e := range slices.Backward(j[1:]) {
		apply(e, Change.Deletes)
	}
	for i, e := range j {
		apply(e, func(c Change) bool { return i == 0 || !c.Deletes() })
	}
	return results
}

func (j joined) Close() {
	for _, e := range j {
		e.Provider.Close()
	}
}

func (e Endpoint) servesChange(c Change) bool { return e.Serves(c.Key) }

// share asks about some of the questions, if there are any, and puts each answer in its question's place.
func share[Q, A any](questions []Q, answers []A, chosen func(Q) bool, ask func([]Q) []A) {
	var places []int
	var part []Q
	for i, question := range questions {
		if chosen(question) {
			places, part = append(places, i), append(part, question)
		}
	}
	if len(part) > 0 {
		for i, answer := range ask(part) {
			answers[places[i]] = answer
		}
	}
}
