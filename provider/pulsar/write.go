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
	// early puts it before the retention.
	early bool
}

// writeFields sends one write at a time and waits for each to show. Before
// Pulsar 4.0.7, a topic's second policy could otherwise overwrite its first.
func (j *job) writeFields(ctx context.Context) {
	for _, w := range j.writes() {
		fields := []string{w.field}
		if w.policy != nil {
			fields = among(w.policy, j.Set)
		}
		j.note(j.perform(ctx, w), fields...)
	}
	// One of a policy's two writes may have got through.
	for field := range j.result.Failed {
		delete(j.result.Refused, field)
	}
}

func (j *job) writes() (writes []write) {
	for _, policy := range policiesOf(j.Kind) {
		switch changed := among(policy, j.Set); {
		case len(changed) == 0, changed[0] == replication && j.Creates():
		case policy == backlogPolicy:
			writes = append(writes, j.quotaWrites()...)
		default:
			writes = append(writes, j.policyWrite(policy))
		}
	}
	for _, name := range j.Set.Names() {
		if role, ok := strings.CutPrefix(name, resource.PermissionsPrefix); ok {
			writes = append(writes, j.fieldWrite(name, "permissions/"+escape(role)))
		} else if name == resource.Partitions && !j.Creates() {
			writes = append(writes, j.fieldWrite(name, "partitions"))
		}
	}
	late := map[bool]int{false: 1}
	slices.SortStableFunc(writes, func(a, b write) int { return late[a.early] - late[b.early] })
	return writes
}

func (j *job) policyWrite(p *policy) write {
	w := write{policy: p, method: cmp.Or(p.method, http.MethodPost), path: p.path, shows: resource.Values{}, early: p == idlePolicy}
	values := p.named(j.live, j.Declared, j.Set)
	switch {
	case len(values) > 0:
		values = p.filled(values, j.live.Inherited)
		w.body, w.invalid = p.body(j.kind, values)
		if p.inQuery {
			w.path, w.body = fmt.Sprintf("%s?%[1]s=%v", p.path, w.body), nil
		}
	case p.blank != "":
		w.body = p.blank
	default:
		w.method = http.MethodDelete
	}
	if reason := j.unfit(j.Key, values, resource.Live{})[replication]; reason != "" {
		w.invalid = errors.New(reason)
	}
	for _, member := range p.members {
		w.shows[member.field] = values.Get(member.field)
	}
	return w
}

func (j *job) fieldWrite(name, path string) write {
	w := write{field: name, method: http.MethodDelete, path: path, shows: resource.Values{name: j.Set[name]}}
	if value := j.Set[name]; value.IsSet {
		w.method = http.MethodPost
		w.body, w.invalid = encode(j.kind.Field(name), value.Text)
	} else if name == resource.Partitions { // a DELETE there deletes the topic
		w.invalid = errors.New("partitions cannot be unset")
	}
	return w
}

func (j *job) perform(ctx context.Context, w write) error {
	if w.invalid != nil {
		return provider.Refusal(w.invalid.Error())
	}
	if j.Kind == topicKind && strings.HasPrefix(w.field, resource.PermissionsPrefix) {
		lock, _ := j.grants.LoadOrStore(parentOf(j.Key), new(sync.Mutex))
		lock.(*sync.Mutex).Lock()
		defer lock.(*sync.Mutex).Unlock()
	}
	if err := j.send(ctx, w.method, w.path, w.body); err != nil {
		return err
	}
	if err := j.await(ctx, w); err != nil {
		return errors.New("it was accepted, but " + err.Error()) // not wrapped, since it is no refusal
	}
	return nil
}

func (j *job) await(ctx context.Context, w write) error {
	deadline := time.Now().Add(showsWithin)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		now, err := j.reread(ctx, w)
		if err != nil {
			return fmt.Errorf("cannot be read back: %w", err)
		}
		differs := func(name string) bool { return !j.kind.Field(name).Equal(now.Get(name), w.shows[name]) }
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
func (j *job) reread(ctx context.Context, w write) (resource.Fields, error) {
	fields := resource.Fields{}
	switch {
	case j.Kind == namespaceKind:
		n, err := j.fetchNamespace(ctx, j.Key)
		return n.own, err
	case w.policy != nil:
		return fields, j.fetchPolicy(ctx, j.Key, w.policy, fields)
	case w.field == resource.Partitions:
		return fields, j.fetchPartitions(ctx, j.Key, fields)
	}
	parent, err := j.fetchNamespace(ctx, parentOf(j.Key))
	decodeGrants(dig(parent.topicGrants, j.Name), fields)
	return fields, err
}
