// Package connect reads and changes connectors through the REST API of Kafka Connect.
//
// Connect masks nothing, and puts resolved secrets in its errors and traces. So a
// literal secret is replaced as it is read, and none of Connect's words leave this package.
package connect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/internal/signin"
	"topicsync/reconcile/resource"
)

// TLS says whom to trust and which certificate to show.
type TLS = signin.TLS

// Config describes one Connect cluster.
type Config struct {
	URL string
	TLS TLS
	// Username and Password are for basic sign-in, and Token for bearer. Each secret may be nil.
	Username        string
	Password, Token signin.Secret
	// Timeout bounds a request, and each wait for a rebalance or a state.
	Timeout time.Duration
	// ValidatePlans lets definitions that are not merged be sent to it.
	ValidatePlans bool
}

// Provider is all the Connect clusters of one Kafka cluster. A connector's name does
// not say which of them has it, so they are one provider, though each fails alone.
type Provider struct {
	// clusters is in order of name.
	clusters []*cluster
}

var (
	_ provider.Provider  = (*Provider)(nil)
	_ provider.Monitor   = (*Provider)(nil)
	_ provider.Diagnoser = (*Provider)(nil)
)

// New takes the clusters by name, and connects to nothing yet.
func New(configs map[string]Config) (*Provider, error) {
	p := &Provider{}
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		c, err := newCluster(name, configs[name])
		if err != nil {
			return nil, fmt.Errorf("connect.%s: the %w", name, err)
		}
		p.clusters = append(p.clusters, c)
	}
	return p, nil
}

// Serves reports whether a resource is a connector.
func Serves(key resource.Key) bool { return key.Kind == resource.Connector.Name }

func keyOf(name string) resource.Key { return resource.Key{Kind: resource.Connector.Name, Name: name} }

// List implements provider.Provider. It never fails: each cluster's error is in the inventory.
func (p *Provider) List(ctx context.Context) (inventory provider.Inventory, _ error) {
	inventory.Endpoints = few.Map(p.clusters, func(c *cluster) provider.Listed {
		id, err := c.list(ctx)
		listed := provider.Listed{Name: "Connect cluster " + c.name, Serves: Serves, ID: id, Err: err}
		if len(p.clusters) > 1 {
			listed.Place = c.name
		}
		return listed
	})
	for _, c := range p.clusters {
		for name := range c.seen {
			inventory.Keys = append(inventory.Keys, keyOf(name))
		}
	}
	return inventory, nil
}

// Close implements provider.Provider.
func (p *Provider) Close() {
	for _, c := range p.clusters {
		c.api.Close()
	}
}

// named returns the cluster that a connect field stands for, or nil.
func (p *Provider) named(name string) *cluster {
	for _, c := range p.clusters {
		if c.name == name || name == "" && len(p.clusters) == 1 {
			return c
		}
	}
	return nil
}

func namesOf(clusters []*cluster) string {
	var names []string
	for _, c := range clusters {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}
