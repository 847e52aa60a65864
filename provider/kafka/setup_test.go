package kafka

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/provider/kafka/kafkatest"
	"topicsync/reconcile/resource"
)

const (
	retention   = "config.retention.ms"
	minInSync   = "config.min.insync.replicas"
	factorField = resource.ReplicationFactor
	forever     = time.Hour // a wait that a test must not sit through
)

// rig is a provider on an emulated cluster.
type rig struct {
	*testing.T
	*kafkatest.Cluster
	p *Provider
}

func newRig(t *testing.T, service kafkatest.Service) rig {
	cluster := kafkatest.Start(t, service)
	return rig{t, cluster, connect(t, cluster.Addresses())}
}

// connect returns a provider that gives up quickly on what never shows.
func connect(t *testing.T, addresses []string) *Provider {
	p, err := New(Config{Brokers: addresses})
	if err != nil {
		t.Fatal(err)
	}
	const brief = 50 * time.Millisecond
	p.client.Waits = wire.Waits{
		Request: p.config.Timeout, Bootstrap: p.config.Timeout, Probe: 5 * time.Second,
		Disagreement: brief, Setting: brief, Existence: brief, Fresh: forever,
	}
	t.Cleanup(p.Close)
	return p
}

func topicKey(name string) resource.Key { return resource.Key{Kind: resource.Topic.Name, Name: name} }

func sortedNames(reasons map[string]string) []string { return slices.Sorted(maps.Keys(reasons)) }

func query(careful bool, names ...string) provider.Query {
	q := provider.Query{Careful: careful}
	for _, name := range names {
		q.Wanted = append(q.Wanted, provider.Want{Key: topicKey(name)})
	}
	return q
}

func (r rig) read(name string) resource.Live {
	r.Helper()
	lives, err := r.p.Read(r.Context(), query(true, name))
	if err != nil {
		r.Fatal(err)
	}
	return lives[0]
}

// values takes field=value, or a bare field to reset it.
func values(assignments ...string) resource.Values {
	set := resource.Values{}
	for _, assignment := range assignments {
		field, value, isSet := strings.Cut(assignment, "=")
		set[field] = resource.Value{Text: value, IsSet: isSet}
	}
	return set
}

func creating(name string, assignments ...string) provider.Change {
	return provider.Change{Key: topicKey(name), Set: values(append(assignments, "exists=true")...)}
}

func (r rig) plan(name string, assignments ...string) provider.Change {
	before := r.read(name)
	return provider.Change{Key: topicKey(name), Set: values(assignments...), Before: before, Memo: before.Memo}
}

func (r rig) applyAll(changes ...provider.Change) []provider.Result {
	return r.p.Apply(r.Context(), changes, func() error { return nil })
}

func (r rig) apply(change provider.Change) provider.Result { return r.applyAll(change)[0] }

// resend is what the next pass does: the same change and memo, on a fresh read.
func (r rig) resend(change provider.Change) provider.Result {
	change.Before = r.read(change.Name)
	return r.apply(change)
}

func (r rig) accepted(result provider.Result) resource.Live {
	r.Helper()
	if len(result.Refused)+len(result.Failed)+len(result.Running) > 0 {
		r.Fatalf("refused %v, failed %v, running %v", result.Refused, result.Failed, result.Running)
	}
	return result.After
}

func (r rig) says(got, want string) {
	r.Helper()
	if !strings.Contains(got, want) {
		r.Fatalf("got %q, want it to say %q", got, want)
	}
}

func (r rig) equal(got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Fatalf("(-want +got):\n%s", diff)
	}
}

// rewrite edits every response of one type.
func rewrite[R kmsg.Response](r rig, edit func(R)) {
	r.Intercept(func(_ int32, _ kmsg.Request, serve func() kmsg.Response) (kmsg.Response, error) {
		response := serve()
		if typed, ok := response.(R); ok {
			edit(typed)
		}
		return response, nil
	})
}

func changes(all ...provider.Change) []provider.Change { return all }
