// Package principal reads and changes ACLs and quotas, and vetoes a change that would lock topicsync out.
package principal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// Kind serves resource.Principal.
type Kind struct {
	// Self returns whom the brokers take us for, which signing in may reveal.
	Self func() string
	// Sees reports whether the brokers have shown us a topic.
	Sees func(topic string) bool

	listed *listing
}

func keyOf(name string) resource.Key {
	return resource.Key{Kind: resource.Principal.Name, Name: name}
}

// listing is one broker's answer about every principal. A section that the
// broker declines to show is unread; any other error fails the whole.
type listing struct {
	acls, quotas     fieldsByName
	noACLs, noQuotas error
	failure          error
	// numbered holds the same ACLs under the numbers that Confluent Cloud's principals once had. Definitions may use them, but they are not listed.
	numbered fieldsByName
}

func readListing(ctx context.Context, c *wire.Cluster, address string) *listing {
	l := &listing{}
	if l.acls, l.noACLs = describeACLs(ctx, c, address, nil); l.noACLs == nil && c.Dialect.PrincipalFilter != "" {
		l.numbered = l.acls
		l.acls, l.noACLs = describeACLs(ctx, c, address, &c.Dialect.PrincipalFilter)
	}
	if l.noACLs != nil && !wire.IsRefusal(l.noACLs) {
		return &listing{failure: fmt.Errorf("reading ACLs: %w", l.noACLs)}
	}
	if l.quotas, l.noQuotas = describeQuotas(ctx, c, address); l.noQuotas != nil && !wire.IsRefusal(l.noQuotas) {
		return &listing{failure: fmt.Errorf("reading quotas: %w", l.noQuotas)}
	}
	return l
}

func (l *listing) live(name string) resource.Live {
	if l.failure != nil {
		return resource.Live{Unreadable: l.failure.Error()}
	}
	acls, listed := l.acls[name]
	if !listed {
		acls = l.numbered[name]
	}
	live := resource.Live{Fields: acls}
	if quotas := l.quotas[name]; quotas != nil {
		live.Fields = maps.Clone(quotas)
		maps.Copy(live.Fields, acls)
	}
	live.Found = len(live.Fields) > 0
	if l.noACLs != nil && resource.TakesACLs(name) {
		wire.Note(&live.Unread, resource.ACLPrefix+"*", "its ACLs cannot be read: "+l.noACLs.Error())
	}
	if l.noQuotas != nil {
		wire.Note(&live.Unread, resource.QuotaPrefix+"*", "its quotas cannot be read: "+l.noQuotas.Error())
	}
	return live
}

// keys lists the principals that have anything.
func (l *listing) keys() (keys []resource.Key) {
	for name := range l.acls {
		keys = append(keys, keyOf(name))
	}
	for name := range l.quotas {
		if _, listed := l.acls[name]; !listed {
			keys = append(keys, keyOf(name))
		}
	}
	return keys
}

// List never fails, since a cluster's topics must not depend on what it says about its principals.
func (k *Kind) List(ctx context.Context, c *wire.Cluster) ([]resource.Key, error) {
	if greeted, err := c.Greeted(ctx); err != nil {
		k.listed = &listing{failure: err}
	} else {
		k.listed = readListing(ctx, greeted, c.Entry)
	}
	if err := cmp.Or(k.listed.failure, k.listed.noACLs, k.listed.noQuotas); err != nil {
		c.Log.Debug("not listing every principal", "reason", err)
	}
	return k.listed.keys(), nil
}

// Read answers for each wanted principal, in order.
func (k *Kind) Read(ctx context.Context, c *wire.Cluster, query provider.Query) ([]resource.Live, error) {
	lives := make([]resource.Live, len(query.Wanted))
	if !query.Careful && k.listed != nil {
		for i, want := range query.Wanted {
			lives[i] = k.listed.live(want.Name)
		}
		return lives, nil
	}
	careful := newCarefulReader(c)
	agreed := make([]bool, len(lives))
	wire.Eventually(ctx, c.Waits.Disagreement, func() bool {
		careful.poll(ctx)
		for i, want := range query.Wanted {
			if !agreed[i] {
				lives[i], agreed[i] = careful.live(want.Name)
			}
		}
		return !slices.Contains(agreed, false)
	})
	return lives, ctx.Err()
}

// carefulReader reads principals from every reachable broker.
type carefulReader struct {
	*wire.Cluster
	// answering drops a broker that fails, so that it costs one timeout and no more.
	answering []wire.Broker
	listings  []*listing
}

func newCarefulReader(c *wire.Cluster) *carefulReader {
	return &carefulReader{Cluster: c, answering: c.Reachable}
}

func (r *carefulReader) poll(ctx context.Context) {
	listings := wire.SideBySide(r.answering, func(b wire.Broker) *listing { return readListing(ctx, r.Cluster, b.Address) })
	var left []wire.Broker
	r.listings = nil
	for i, l := range listings {
		if l.failure == nil {
			left, r.listings = append(left, r.answering[i]), append(r.listings, l)
		}
	}
	if len(left) == 0 {
		r.listings = listings[:1]
	} else {
		r.answering = left
	}
}

// live returns what the last poll showed, which is unreadable if the brokers disagree.
func (r *carefulReader) live(name string) (live resource.Live, agreed bool) {
	live = r.listings[0].live(name)
	for i := 1; i < len(r.listings); i++ {
		if other := r.listings[i].live(name); !maps.Equal(live.Fields, other.Fields) || len(live.Unread) != len(other.Unread) {
			return resource.Live{Unreadable: wire.Disagree(r.answering[0], r.answering[i])}, false
		}
	}
	return live, true
}
