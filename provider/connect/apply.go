package connect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/internal/rest"
	"topicsync/reconcile/resource"
)

const running = "running"

// verbs holds the request that leads to each state.
var verbs = map[string]string{running: "/resume", "paused": "/pause", "stopped": "/stop"}

// attempt is one change on its way.
type attempt struct {
	provider.Change
	*cluster
	proceed func() error
	result  provider.Result
	// turnedAway says that a rebalance stopped the last try.
	turnedAway bool
}

// Apply implements provider.Provider. It writes one change at a time, since each sets off a
// rebalance, and deletions first, so that a renamed connector never runs twice.
func (p *Provider) Apply(ctx context.Context, changes []provider.Change, proceed func() error) []provider.Result {
	attempts := make([]*attempt, len(changes))
	for i, change := range changes {
		attempts[i] = &attempt{Change: change, cluster: p.homeOf(change), proceed: proceed}
	}
	for _, deletions := range []bool{true, false} {
		for _, a := range attempts {
			if a.Deletes() == deletions {
				await(ctx, time.Now().Add(a.Timeout), func() bool { return a.write(ctx) })
			}
		}
	}
	written := time.Now()
	return few.Map(attempts, func(a *attempt) provider.Result {
		a.readBack(ctx, written.Add(a.Timeout))
		return a.result
	})
}

// write returns false if it is to be tried again. That starts with a new read, since a rebalance may be a hand change's.
func (a *attempt) write(ctx context.Context) (done bool) {
	a.result, a.turnedAway = provider.Result{Refused: map[string]string{}, Failed: map[string]string{}}, false
	switch {
	case a.Creates():
		a.report(a.create(ctx), resource.Exists)
	case a.Deletes():
		if err := a.send(ctx, http.MethodDelete, pathOf(a.Name), nil); !rest.Said(err, http.StatusNotFound) {
			a.report(err, resource.Exists)
		}
	default:
		a.update(ctx)
	}
	return !a.turnedAway
}

// create posts, since a PUT would overwrite a connector that someone has just made.
func (a *attempt) create(ctx context.Context) error {
	edits, err := editsOf(a.Change)
	if err != nil {
		return err
	}
	config := edits.over(a.Name, nil)
	body := map[string]any{"name": a.Name, "config": config}
	if state := a.Set[resource.ConnectorState]; state.IsSet && state.Text != running { // Connect before 3.7 has no such key
		body["initial_state"] = strings.ToUpper(state.Text)
	}
	return a.explain(ctx, a.send(ctx, http.MethodPost, "connectors", body), config)
}

// update halts a connector before it is reconfigured, and resumes it only after.
func (a *attempt) update(ctx context.Context) {
	found, err := a.reread(ctx)
	if err != nil {
		a.report(err, a.Set.Names()...)
		return
	}
	state := a.Set[resource.ConnectorState]
	setState := func() error { return a.send(ctx, http.MethodPut, pathOf(a.Name)+verbs[state.Text], nil) }
	if state.IsSet && state.Text != running {
		if err = setState(); err != nil {
			a.report(err, a.Set.Names()...)
			return
		}
	}
	err = a.reconfigure(ctx, found)
	a.report(err, configFields(a.Change)...)
	if state.Text == running {
		if err == nil {
			err = setState()
		}
		a.report(err, resource.ConnectorState)
	}
}

// reread fails if a write could overwrite what Git has not been told of.
func (a *attempt) reread(ctx context.Context) (*connector, error) {
	found, err := a.fetch(ctx, a.Name)
	if err != nil {
		return nil, err
	} else if found == nil {
		return nil, errors.New("not sent, since it has just been deleted")
	}
	now, err := a.describe(ctx, found, a.Before.Fields, a.Declared)
	for _, field := range a.Set.Names() {
		err = cmp.Or(err, a.Overtaken(field, now))
	}
	return found, err
}

// reconfigure sends nothing that the connector has already, since any write restarts it.
func (a *attempt) reconfigure(ctx context.Context, found *connector) error {
	edits, err := editsOf(a.Change)
	config := edits.over(a.Name, found)
	if err != nil || maps.Equal(config, found.config) {
		return err
	}
	path := pathOf(a.Name) + "/config"
	if err = a.send(ctx, http.MethodPatch, path, edits); rest.StatusOf(err) == http.StatusMethodNotAllowed { // Connect before 3.8
		err = a.send(ctx, http.MethodPut, path, config)
	}
	return a.explain(ctx, err, config)
}

// explain finds out which settings a refusal was for, and whether a failure is the configuration's and so will recur.
func (a *attempt) explain(ctx context.Context, err error, config map[string]string) error {
	if !says(err, invalid) && !says(err, broken) {
		return err
	}
	// Any worker validates, with or without its leader.
	switch fault := a.validate(ctx, config); {
	case says(err, broken) && says(fault, broken):
		return provider.Refusal(err.Error())
	case says(err, invalid) && isRefusal(fault) && !errors.Is(fault, provider.ErrNotAllowed):
		return fault
	}
	return err
}

func (a *attempt) send(ctx context.Context, method, path string, body any) error {
	err := a.proceed()
	if err == nil {
		err = a.api.Send(ctx, method, path, body)
	}
	a.turnedAway = says(err, rebalancing)
	return err
}

// report counts a lack of rights as a failure, so that the next pass tries again: no check could show that they were given.
func (a *attempt) report(err error, fields ...string) {
	for _, field := range fields {
		if isRefusal(err) {
			a.result.Refused[field] = err.Error()
		} else if err != nil {
			a.result.Failed[field] = err.Error()
		}
	}
}

// readBack waits for the writes to show. A state comes later than its reply, and a worker may lag behind its leader.
func (a *attempt) readBack(ctx context.Context, deadline time.Time) {
	var unseen []string
	await(ctx, deadline, func() bool {
		found, err := a.fetch(ctx, a.Name)
		if err == nil {
			a.result.After, err = a.describe(ctx, found, a.Set.Fields(), a.Declared)
		}
		if err != nil {
			a.result.After = resource.Live{Unreadable: err.Error()}
		}
		unseen = slices.DeleteFunc(a.Set.Names(), a.isSettled)
		return err != nil || len(unseen) == 0
	})
	a.result.Running = map[string]string{}
	for _, field := range unseen {
		if !a.Creates() && a.result.After.Unreadable == "" {
			a.result.Running[field] = "Connect has accepted the change, and does not show it yet"
		}
	}
}

// isSettled reports whether there is nothing more to wait for.
func (a *attempt) isSettled(field string) bool {
	r := a.result
	switch {
	case r.Refused[field]+r.Failed[field]+r.Refused[resource.Exists]+r.Failed[resource.Exists] != "":
		return true
	case field == resource.Exists:
		return r.After.Found == a.Creates()
	}
	return r.After.Fields.Get(field) == a.Set[field]
}
