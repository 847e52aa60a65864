package pulsar

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/internal/partial"
	"topicsync/provider/internal/rest"
	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/resource"
)

// attempt is a change on its way through Apply.
type attempt struct {
	*Provider
	provider.Change
	kind *resource.Kind
	// live is the resource as it was before any of its fields was written.
	live    resource.Live
	risks   partial.Risks
	proceed func() error
	// freshUntil is when the read that the call rests on becomes too old to overwrite on.
	freshUntil time.Time
	// watch is told how each request ended.
	watch  func(error)
	result provider.Result
}

// stages orders changes: parents are made before their children, and deleted after them.
var stages = []struct {
	kind    string
	deletes bool
}{
	{tenantKind, false}, {namespaceKind, false}, {topicKind, false},
	{topicKind, true}, {namespaceKind, true}, {tenantKind, true},
}

// Apply makes the changes, a few resources at a time and one policy after another.
func (p *Provider) Apply(ctx context.Context, changes []provider.Change, proceed func() error) []provider.Result {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var timedOut timeouts
	freshUntil := time.Now().Add(p.freshFor)
	proceed = oneAtATime(proceed)
	attempts := make([]*attempt, len(changes))
	for i, change := range changes {
		attempts[i] = &attempt{
			Provider: p, Change: change, kind: resource.KindNamed(change.Kind), live: change.Before, proceed: proceed, freshUntil: freshUntil,
			watch:  func(err error) { timedOut.watch(err, giveUp) },
			result: provider.Result{Refused: map[string]string{}, Failed: map[string]string{}},
		}
	}
	for _, stage := range stages {
		due := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return a.Kind != stage.kind || a.Deletes() != stage.deletes })
		few.Each(len(due), func(i int) { due[i].run(ctx) })
	}
	results := make([]provider.Result, len(attempts))
	for i, a := range attempts {
		results[i] = a.result
	}
	return results
}

// oneAtATime also makes the first failure final.
func oneAtATime(proceed func() error) func() error {
	var mu sync.Mutex
	var err error
	return func() error {
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			err = proceed()
		}
		return err
	}
}

func (a *attempt) run(ctx context.Context) {
	switch {
	case a.Deletes():
		a.note(a.remove(ctx), resource.Exists)
		return
	case a.Creates():
		if a.note(a.create(ctx), resource.Exists); len(a.result.Refused)+len(a.result.Failed) > 0 {
			return
		}
	case !a.confirm(ctx):
		return
	case a.Kind == tenantKind:
		a.note(a.sendTenant(ctx, http.MethodPost), a.Set.Names()...)
	}
	if a.Kind != tenantKind {
		a.writeFields(ctx)
	}
	a.result.After = a.readOne(ctx, a.Key, a.Declared)
}

// confirm reads the resource again if its turn has been long in coming, and reports
// whether to go on. Fields that travel together are then sent with their newer values.
func (a *attempt) confirm(ctx context.Context) bool {
	if time.Now().Before(a.freshUntil) {
		return true
	}
	now, err := a.tryReadOne(ctx, a.Key, a.Declared)
	a.watch(err)
	now = orUnreadable(now, err)
	for _, field := range a.Set.Names() {
		if err := a.Overtaken(field, now); err != nil {
			a.note(err, a.Set.Names()...)
			return false
		}
	}
	// A filler is still one though its parent, written meanwhile, now implies another value.
	implied := map[string]bool{}
	for field, text := range now.Fields {
		if implied[field] = now.Implied[field]; a.Before.Fields.Get(field) == resource.Of(text) {
			implied[field] = a.Before.Implied[field]
		}
	}
	now.Implied = implied
	a.live = now
	return true
}

// note records how the write of some fields ended.
func (a *attempt) note(err error, fields ...string) {
	_, ours := errors.AsType[provider.Refusal](err)
	for _, field := range fields {
		switch {
		case err == nil:
		case ours:
			a.result.Refused[field] = err.Error()
		case admin.IsRefusal(err) && (field == resource.Exists || !rest.Said(err, http.StatusConflict, http.StatusNotFound)):
			a.result.Refused[field] = err.Error() + a.retryAdvice(err)
		default: // among them a race with another writer, which a later pass may not meet
			a.result.Failed[field] = err.Error()
		}
	}
}

// retryAdvice is for refusals that Check cannot see the end of.
func (a *attempt) retryAdvice(err error) string {
	switch {
	case !a.Deletes():
		return ". Change the definition or, once the cause is gone, run: topicsync sync --restore " + resource.ShellWord(a.Name)
	case admin.IsDenied(err) || a.Kind != topicKind:
		return ". Once the cause is gone, run: topicsync sync --allow-deletes N"
	}
	return ""
}

// send makes one request that writes, below the resource's own path.
func (a *attempt) send(ctx context.Context, method, below string, body any) error {
	if err := a.proceed(); err != nil {
		return err
	}
	path := pathOf(a.Key)
	if below != "" {
		path += "/" + below
	}
	err := a.api.Send(ctx, method, path, body)
	a.watch(err)
	return err
}

// sendTenant writes a tenant whole, which is the only way.
func (a *attempt) sendTenant(ctx context.Context, method string) error {
	body := map[string][]string{}
	for _, name := range []string{resource.AdminRoles, resource.AllowedClusters} {
		value, changes := a.Set[name]
		if !changes {
			value = a.live.Fields.Get(name)
		}
		body[name] = append([]string{}, resource.Members(value.Text)...)
	}
	if a.Creates() && !a.Set[resource.AllowedClusters].IsSet {
		var all []string
		if err := a.api.Get(ctx, "clusters", &all); err != nil {
			return err
		}
		body[resource.AllowedClusters] = all
	}
	return a.send(ctx, method, "", body)
}
