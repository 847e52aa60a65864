// Package registry reads and changes the subjects of a Confluent-compatible schema registry.
// It never deletes for good, and never takes a registration on trust: many succeed and change nothing.
package registry

import (
	"cmp"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"topicsync/provider"
	"topicsync/provider/internal/few"
	"topicsync/provider/internal/rest"
	"topicsync/provider/internal/signin"
)

// Config says how to reach a registry.
type Config struct {
	URL string
	TLS signin.TLS
	// Username and Password are for basic sign-in, and Token for bearer. Each secret is nil if there is none.
	Username        string
	Password, Token func() (string, error)
	// Timeout bounds each request, and the waits that a rate limit adds to it.
	Timeout time.Duration
}

// Provider is one registry.
type Provider struct {
	url    string
	api    *rest.Client
	client *sr.Client
	// native is Apicurio's own API, if the URL is of its Confluent one.
	native *rest.Client

	// listing is what the last List learned.
	listing listing
	// freshFor is provider.FreshFor, and showWithin how long a write may take to show, except in tests.
	freshFor, showWithin time.Duration
}

var _ provider.Provider = (*Provider)(nil)

// New connects to nothing yet.
func New(cfg Config) (_ *Provider, err error) {
	connection := rest.Config{
		URL: cfg.URL, TLS: cfg.TLS, Username: cfg.Username, Password: cfg.Password, Token: cfg.Token,
		Timeout: cmp.Or(cfg.Timeout, 30*time.Second), Connections: few.AtOnce,
	}
	p := &Provider{url: cfg.URL, freshFor: provider.FreshFor, showWithin: 5 * time.Second}
	if p.api, err = rest.New(service, connection); err != nil {
		return nil, fmt.Errorf("the schema registry's %w", err)
	}
	if connection.URL = nativeURL(cfg.URL); connection.URL != "" {
		p.native, _ = rest.New(service, connection) // only the path differs
	}
	p.client, err = newClient(p.api, connection.Timeout)
	return p, err
}

// Close releases the connections.
func (p *Provider) Close() {
	if p.api.Close(); p.native != nil {
		p.native.Close()
	}
}
