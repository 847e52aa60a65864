// Package kafka reads and changes Apache Kafka, Redpanda and other services
// that speak the Kafka protocol.
//
// It sends raw requests to brokers of its own choosing, because a client's
// metadata cache and silent retries would invent drift and hide lost writes.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// Config says how to reach a cluster. Only Brokers is required.
type Config struct {
	// Brokers holds bootstrap addresses, as host:port.
	Brokers []string
	// TLS is nil for plaintext.
	TLS  *TLS
	SASL SASL
	// Principal is whom the brokers take us for, if not what the sign-in suggests.
	Principal string
	// ClientID defaults to "topicsync".
	ClientID string
	// Timeout bounds each request. It defaults to 30 seconds.
	Timeout time.Duration
	// ReassignThrottle limits, in bytes a second, what each broker copies
	// for a change of replication factor. It defaults to 50 MiB.
	ReassignThrottle int64
	// Roll is empty unless topicsync may restart brokers.
	Roll Roll
	Log  *slog.Logger

	signIn *signIn
}

// waits holds how long each kind of delay is put up with.
type waits struct {
	probe        time.Duration // a broker's first answer
	disagreement time.Duration // brokers that answer differently
	setting      time.Duration // an acknowledged setting that does not show
	existence    time.Duration // an acknowledged creation, growth or deletion that does not show
	fresh        time.Duration // a read, before it is repeated for a write that overwrites
	move         time.Duration // a reassignment, before it is left running
}

// Provider is a provider.Provider for one Kafka-protocol cluster.
type Provider struct {
	config Config
	waits  waits
	pool   *pool

	last      *cluster  // as last seen, to find it again when the bootstrap brokers are down
	listed    *listing  // what the last List learned
	busyUntil time.Time // until when brokers may still be working through our writes
}

var _ provider.Provider = (*Provider)(nil)

// New checks the configuration. It does not connect.
func New(config Config) (*Provider, error) {
	switch {
	case len(config.Brokers) == 0:
		return nil, errors.New("no brokers are given. List at least one, as host:port")
	case config.Timeout < 0:
		return nil, errors.New("the timeout is negative. Give a duration such as 30s")
	case config.ReassignThrottle < 0:
		return nil, errors.New("the reassignment throttle is negative. Give bytes a second, such as 50Mi")
	}
	seeds, err := parseAddresses(config.Brokers)
	if err != nil {
		return nil, err
	}
	if config.signIn, err = newSignIn(config); err != nil {
		return nil, err
	}
	config.Brokers = seeds
	config.ClientID = cmp.Or(config.ClientID, "topicsync")
	config.Timeout = cmp.Or(config.Timeout, 30*time.Second)
	config.ReassignThrottle = cmp.Or(config.ReassignThrottle, 50<<20)
	config.Roll.Timeout = cmp.Or(config.Roll.Timeout, 10*time.Minute)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	return &Provider{config: config, pool: newPool(config), waits: waits{
		probe:        min(config.Timeout, 2*time.Second),
		disagreement: 2 * time.Second,
		setting:      min(config.Timeout, 5*time.Second),
		existence:    config.Timeout,
		fresh:        provider.FreshFor,
		move:         2 * time.Second,
	}}, nil
}

// Close implements provider.Provider.
func (p *Provider) Close() {
	p.pool.close(func(line) bool { return true })
	p.config.signIn.close()
}

// listing is one broker's answer about every topic and principal.
type listing struct {
	cluster    *cluster
	topics     map[string]topic
	principals *roster
}

// List implements provider.Provider.
func (p *Provider) List(ctx context.Context) (provider.Inventory, error) {
	p.listed = nil
	if p.config.signIn.rotated() {
		p.Close()
	}
	c, err := p.locate(ctx)
	if err != nil {
		return provider.Inventory{}, err
	}
	all, err := c.layouts(ctx, line{address: c.entry}, nil)
	if err != nil {
		return provider.Inventory{}, fmt.Errorf("listing topics: %w", err)
	}
	p.listed = &listing{c, all, principals{p}.list(ctx, c)}
	keys := append(p.listed.principals.keys(), resource.Key{Kind: resource.BrokerConfig.Name})
	keys = slices.Grow(keys, len(all))
	for name, t := range all {
		if t.Found {
			keys = append(keys, topicKey(name))
		}
	}
	return provider.Inventory{ClusterID: c.id, Keys: keys}, nil
}

// Read implements provider.Provider.
func (p *Provider) Read(ctx context.Context, query provider.Query) ([]resource.Live, error) {
	if len(query.Wanted) == 0 {
		return nil, nil
	}
	c, err := p.clusterFor(ctx, query)
	if err != nil {
		return nil, err
	}
	lives := byKind(p, query.Wanted, func(w provider.Want) string { return w.Kind }, func(k kind, wanted []provider.Want) (some []resource.Live) {
		if err == nil {
			some, err = k.read(ctx, c, provider.Query{Wanted: wanted, Careful: query.Careful})
		}
		return some
	}, func(_ provider.Want, err error) resource.Live { return resource.Live{Unreadable: err.Error()} })
	if err != nil {
		return nil, err
	}
	return lives, nil
}

func (p *Provider) clusterFor(ctx context.Context, query provider.Query) (*cluster, error) {
	if !query.Careful && p.listed != nil {
		return p.listed.cluster, nil
	}
	return p.survey(ctx)
}

// Check implements provider.Provider.
func (p *Provider) Check(ctx context.Context, changes []provider.Change) []error {
	w := &writer{validateOnly: true, proceed: func() error { return nil }}
	return serveChanges(ctx, p, w, changes, kind.check, func(_ provider.Change, err error) error { return err })
}

// Apply implements provider.Provider.
func (p *Provider) Apply(ctx context.Context, changes []provider.Change, proceed func() error) []provider.Result {
	return serveChanges(ctx, p, &writer{proceed: proceed, freshUntil: time.Now().Add(p.waits.fresh)}, changes, kind.apply, notAttempted)
}
