package pulsar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"topicsync/provider"
	"topicsync/provider/internal/partial"
	"topicsync/reconcile/resource"
)

// showsWithin bounds the wait for an accepted write to be readable.
const showsWithin = 10 * time.Second

// write is one request that changes a namespace or topic.
type write struct {
	method, path string
	body         any
	// policy is what it changes; if that is nil, field is.
	policy *policy
	field  string
	// shows holds values that tell that it has taken effect.
	shows resource.Values
	// invalid is why it must not be sent.
	invalid error
	// fields lists those of the change that it writes.
	fields []string
	turn   turn
}

// turn orders writes. Pulsar wants a quota below the retention at every step, and what can discard data
// comes as late as that allows, so that it can be held back if something that protects the data is refused.
type turn int

const (
	early turn = iota - 1
	usual
	lowerRetention
	afterRetention
	discarding
)

// writeFields sends one write at a time and waits for each to show. Before
// Pulsar 4.0.7, a topic's second policy could otherwise overwrite its first.
func (a *attempt) writeFields(ctx context.Context) {
	for _, w := range a.writes() {
		err := a.risks.Hold(a.result, w.fields...)
		if err == nil {
			err = a.perform(ctx, w)
		}
		a.note(err, w.fields...)
	}
	// One of a policy's two writes may have got through.
	for field := range a.result.Failed {
		delete(a.result.Refused, field)
	}
}

func (a *attempt) writes() (writes []write) {
	a.risks = partial.Of(provider.Change{Key: a.Key, Set: a.Set, Before: a.live})
	for _, policy := range policiesOf(a.Kind) {
		switch changed := among(policy, a.Set); {
		case len(changed) == 0, changed[0] == replication && a.Creates():
		case policy == backlogPolicy:
			writes = append(writes, a.quotaWrites()...)
		default:
			writes = append(writes, a.policyWrite(policy))
		}
	}
	for _, name := range a.Set.Names() {
		if role, ok := strings.CutPrefix(name, resource.PermissionsPrefix); ok {
			writes = append(writes, a.fieldWrite(name, "permissions/"+escape(role)))
		} else if name == resource.Partitions && !a.Creates() {
			writes = append(writes, a.fieldWrite(name, "partitions"))
		}
	}
	slices.SortStableFunc(writes, func(a, b write) int { return cmp.Compare(a.turn, b.turn) })
	return writes
}

func (a *attempt) policyWrite(p *policy) write {
	w := write{policy: p, method: cmp.Or(p.method, http.MethodPost), path: p.path, shows: resource.Values{}, fields: among(p, a.Set)}
	switch discards := a.risks.Discard(w.fields...); {
	case discards && p == retentionPolicy:
		w.turn = lowerRetention
	case discards:
		w.turn = discarding
	case p == idlePolicy:
		w.turn = early
	}
	values := a.coming(p)
	switch {
	case len(values) > 0:
		w.body, w.invalid = p.body(a.kind, values)
		if p.inQuery {
			w.path, w.body = fmt.Sprintf("%s?%[1]s=%v", p.path, w.body), nil
		}
	case p.blank != "":
		w.body = p.blank
	default:
		w.method = http.MethodDelete
	}
	if reason := a.unfit(a.Key, values, resource.Live{})[replication]; reason != "" {
		w.invalid = errors.New(reason)
	}
	for _, member := range p.members {
		w.shows[member.field] = values.Get(member.field)
	}
	return w
}

// coming returns the resource's own values of a policy once the change is made, fillers included.
func (a *attempt) coming(p *policy) resource.Fields {
	if len(among(p, a.Set)) == 0 {
		return p.named(resource.Live{Fields: a.live.Fields}, nil, nil)
	}
	if values := p.named(a.live, a.Declared, a.Set); len(values) > 0 {
		return p.filled(values, a.live.Inherited)
	}
	return nil
}

func (a *attempt) fieldWrite(name, path string) write {
	w := write{field: name, fields: []string{name}, method: http.MethodDelete, path: path, shows: resource.Values{name: a.Set[name]}}
	if value := a.Set[name]; value.IsSet {
		w.method = http.MethodPost
		w.body, w.invalid = encode(a.kind.Field(name), value.Text)
	} else if name == resource.Partitions { // a DELETE there deletes the topic
		w.invalid = errors.New("partitions cannot be unset")
	}
	return w
}

func (a *attempt) perform(ctx context.Context, w write) error {
	if w.invalid != nil {
		return provider.Refusal(w.invalid.Error())
	}
	if a.Kind == topicKind && strings.HasPrefix(w.field, resource.PermissionsPrefix) {
		lock, _ := a.grants.LoadOrStore(parentOf(a.Key), new(sync.Mutex))
		lock.(*sync.Mutex).Lock()
		defer lock.(*sync.Mutex).Unlock()
	}
	if err := a.send(ctx, w.method, w.path, w.body); err != nil {
		return err
	}
	if err := a.await(ctx, w); err != nil {
		return errors.New("it was accepted, but " + err.Error()) // not wrapped, since it is no refusal
	}
	return nil
}

func (a *attempt) await(ctx context.Context, w write) error {
	deadline := time.Now().Add(showsWithin)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		now, err := a.reread(ctx, w)
		if err != nil {
			return fmt.Errorf("cannot be read back: %w", err)
		}
		differs := func(name string) bool { return !a.kind.Field(name).Equal(now.Get(name), w.shows[name]) }
		if !slices.ContainsFunc(slices.Collect(maps.Keys(w.shows)), differs) {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("did not show within %s", showsWithin)
		}
		time.Sleep(pause)
	}
}

// reread returns fields that include those which the write changes.
func (a *attempt) reread(ctx context.Context, w write) (resource.Fields, error) {
	fields := resource.Fields{}
	switch {
	case a.Kind == namespaceKind:
		n, err := a.fetchNamespace(ctx, a.Key)
		return n.own, err
	case w.policy != nil:
		return fields, a.fetchPolicy(ctx, a.Key, w.policy, fields)
	case w.field == resource.Partitions:
		return fields, a.fetchPartitions(ctx, a.Key, fields)
	}
	parent, err := a.fetchNamespace(ctx, parentOf(a.Key))
	decodeGrants(dig(parent.topicGrants, a.Name), fields)
	return fields, err
}
