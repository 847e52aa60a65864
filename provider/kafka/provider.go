// Package kafka reads and changes Apache Kafka, Redpanda and other services
// that speak the Kafka protocol.
//
// It holds the configuration and the sign-in, and hands each call to the packages
// under internal: one for each kind, and one for each question that only reads.
package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"topicsync/provider"
	"topicsync/provider/kafka/internal/credential"
	"topicsync/provider/kafka/internal/wire"
	"topicsync/reconcile/resource"
)

// Provider is a provider.Provider for one Kafka-protocol cluster.
type Provider struct {
	config Config
	signIn *signIn
	client *wire.Client
	kinds  kinds
	// credentials is nil without Config.Passwords.
	credentials *credential.Kind
}

var (
	_ provider.Provider = (*Provider)(nil)
	_ provider.Vetoer   = (*Provider)(nil)
	_ provider.Monitor  = (*Provider)(nil)
)

// New checks the configuration. It does not connect.
func New(config Config) (*Provider, error) {
	config, err := config.completed()
	if err != nil {
		return nil, err
	}
	s, err := newSignIn(config)
	if err != nil {
		return nil, err
	}
	p := &Provider{config: config, signIn: s, client: wire.New(wire.Config{
		Seeds: config.Brokers, Options: append(s.options(), kgo.ClientID(config.ClientID)), Explain: s.explain, Log: config.Log,
	}, config.Timeout)}
	p.credentials = p.newCredentials()
	p.kinds = p.newKinds()
	return p, nil
}

// Close implements provider.Provider.
func (p *Provider) Close() {
	p.client.Close()
	p.signIn.close()
}

// List implements provider.Provider.
func (p *Provider) List(ctx context.Context) (provider.Inventory, error) {
	p.client.Listed, p.kinds = nil, p.newKinds() // so that nothing outlasts a List that fails
	if p.signIn.rotated() {
		p.Close()
	}
	c, err := p.client.Locate(ctx)
	if err != nil {
		return provider.Inventory{}, err
	}
	var keys [][]resource.Key
	for _, name := range inOrder(p.kinds.byName) {
		own, err := p.kinds.byName[name].List(ctx, c)
		if err != nil {
			return provider.Inventory{}, err
		}
		keys = append(keys, own)
	}
	p.client.Listed = c
	return provider.Inventory{ClusterID: c.ID, Keys: slices.Concat(keys...)}, nil
}

// Read implements provider.Provider.
func (p *Provider) Read(ctx context.Context, query provider.Query) (_ []resource.Live, err error) {
	if len(query.Wanted) == 0 {
		return nil, nil
	}
	c := p.client.Listed
	if query.Careful || c == nil {
		if c, err = p.client.Survey(ctx); err != nil {
			return nil, err
		}
	}
	lives := byKind(query.Wanted, kindOfWant, func(name string, wanted []provider.Want) (lives []resource.Live) {
		if err == nil {
			lives, err = p.kinds.named(name).Read(ctx, c, provider.Query{Wanted: wanted, Careful: query.Careful})
		}
		return lives
	})
	if err != nil {
		return nil, err
	}
	return lives, nil
}

// Check implements provider.Provider.
func (p *Provider) Check(ctx context.Context, changes []provider.Change) []error {
	if len(changes) == 0 {
		return nil
	}
	w, err := p.client.Checker(ctx)
	if err != nil {
		return unserved{err}.Check(ctx, nil, changes)
	}
	defer w.Close()
	return byKind(changes, kindOfChange, func(name string, own []provider.Change) []error {
		return p.kinds.named(name).Check(ctx, w, own)
	})
}

// Apply implements provider.Provider.
func (p *Provider) Apply(ctx context.Context, changes []provider.Change, proceed func() error) []provider.Result {
	if len(changes) == 0 {
		return nil
	}
	w, err := p.client.Writer(ctx, proceed)
	if err != nil {
		return unserved{err}.Apply(ctx, nil, changes)
	}
	defer w.Close()
	return byKind(changes, kindOfChange, func(name string, own []provider.Change) []provider.Result {
		return p.kinds.named(name).Apply(ctx, w, own)
	})
}

// Veto implements provider.Vetoer: it says how each change would lock topicsync out, or lacks its password.
func (p *Provider) Veto(ctx context.Context, changes []provider.Change) []string {
	reasons := p.kinds.principals.Veto(ctx, p.client.Survey, changes)
	for i, change := range changes {
		if change.Kind == resource.Credential.Name && p.credentials != nil {
			reasons[i] = p.credentials.Veto(ctx, change)
		}
	}
	return reasons
}

// Condition implements provider.Monitor: it tells of partitions that are offline or short of replicas.
func (p *Provider) Condition() provider.Condition { return p.kinds.topics.Condition() }
