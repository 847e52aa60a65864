package pulsar

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"topicsync/provider"
	"topicsync/provider/internal/rest"
	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/resource"
)

// job is one change under way.
type job struct {
	*Provider
	provider.Change
	kind *resource.Kind
	// live is the resource as it was before any of its fields was written.
	live    resource.Live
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
	var quiet silence
	freshUntil := time.Now().Add(p.freshFor)
	proceed = oneAtATime(proceed)
	jobs := make([]*job, len(changes))
	for i, change := range changes {
		jobs[i] = &job{
			Provider: p, Change: change, kind: resource.KindNamed(change.Kind), live: change.Before, proceed: proceed, freshUntil: freshUntil,
			watch:  func(err error) { quiet.watch(err, giveUp) },
			result: provider.Result{Refused: map[string]string{}, Failed: map[string]string{}},
		}
	}
	for _, stage := range stages {
		due := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.Kind != stage.kind || j.Deletes() != stage.deletes })
		each(due, func(j *job) bool { j.run(ctx); return true })
	}
	results := make([]provider.Result, len(jobs))
	for i, j := range jobs {
		results[i] = j.result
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

func (j *job) run(ctx context.Context) {
	switch {
	case j.Deletes():
		j.note(j.remove(ctx), resource.Exists)
		return
	case j.Creates():
		if j.note(j.create(ctx), resource.Exists); len(j.result.Refused)+len(j.result.Failed) > 0 {
			return
		}
	case !j.confirm(ctx):
		return
	case j.Kind == tenantKind:
		j.note(j.sendTenant(ctx, http.MethodPost), j.Set.Names()...)
	}
	if j.Kind != tenantKind {
		j.writeFields(ctx)
	}
	j.result.After = j.readOne(ctx, j.Key, j.Declared)
}

// confirm reads the resource again if its turn has been long in coming, and reports
// whether to go on. Fields that travel together are then sent with their newer values.
func (j *job) confirm(ctx context.Context) bool {
	if time.Now().Before(j.freshUntil) {
		return true
	}
	now, err := j.tryReadOne(ctx, j.Key, j.Declared)
	j.watch(err)
	now = orUnreadable(now, err)
	for _, field := range j.Set.Names() {
		if err := j.Overtaken(field, now); err != nil {
			j.note(err, j.Set.Names()...)
			return false
		}
	}
	// A filler is still one though its parent, written meanwhile, now implies another value.
	implied := map[string]bool{}
	for field, text := range now.Fields {
		if implied[field] = now.Implied[field]; j.Before.Fields.Get(field) == resource.Of(text) {
			implied[field] = j.Before.Implied[field]
		}
	}
	now.Implied = implied
	j.live = now
	return true
}

// note records how the write of some fields ended.
func (j *job) note(err error, fields ...string) {
	_, ours := errors.AsType[provider.Refusal](err)
	for _, field := range fields {
		switch {
		case err == nil:
		case ours:
			j.result.Refused[field] = err.Error()
		case admin.IsRefusal(err) && (field == resource.Exists || !rest.Said(err, http.StatusConflict, http.StatusNotFound)):
			j.result.Refused[field] = err.Error() + j.retryAdvice(err)
		default: // among them a race with another writer, which a later pass may not meet
			j.result.Failed[field] = err.Error()
		}
	}
}

// retryAdvice is for refusals that Check cannot see the end of.
func (j *job) retryAdvice(err error) string {
	switch {
	case !j.Deletes():
		return ". Change the definition or, once the cause is gone, run: topicsync sync --restore " + j.Name
	case admin.IsDenied(err) || j.Kind != topicKind:
		return ". Once the cause is gone, run: topicsync sync --allow-deletes N"
	}
	return ""
}

// send makes one request that writes, below the resource's own path.
func (j *job) send(ctx context.Context, method, below string, body any) error {
	if err := j.proceed(); err != nil {
		return err
	}
	path := pathOf(j.Key)
	if below != "" {
		path += "/" + below
	}
	err := j.api.Send(ctx, method, path, body)
	j.watch(err)
	return err
}

// sendTenant writes a tenant whole, which is the only way.
func (j *job) sendTenant(ctx context.Context, method string) error {
	body := map[string][]string{}
	for _, name := range []string{resource.AdminRoles, resource.AllowedClusters} {
		value, changes := j.Set[name]
		if !changes {
			value = j.live.Fields.Get(name)
		}
		body[name] = append([]string{}, resource.Members(value.Text)...)
	}
	if j.Creates() && !j.Set[resource.AllowedClusters].IsSet {
		var all []string
		if err := j.api.Get(ctx, "clusters", &all); err != nil {
			return err
		}
		body[resource.AllowedClusters] = all
	}
	return j.send(ctx, method, "", body)
}
