// Package pulsar reads and changes tenants, namespaces and topics through
// Apache Pulsar's admin API.
package pulsar

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"topicsync/provider"
	"topicsync/provider/internal/rest"
	"topicsync/provider/internal/signin"
	"topicsync/provider/pulsar/internal/admin"
	"topicsync/reconcile/resource"
)

// The parts of a Config.
type (
	// Connection says how to reach the admin API.
	Connection = admin.Config
	// OAuth2 is a client-credentials grant.
	OAuth2 = signin.OAuth2
	// TLS says whom to trust and which certificate to show.
	TLS = signin.TLS
)

// Config describes one cluster.
type Config struct {
	Connection
	// ClusterName is Pulsar's own name for the cluster. If it is empty, Pulsar is asked.
	ClusterName string
}

// Provider is one Pulsar cluster.
type Provider struct {
	api         *rest.Client
	clusterName string
	broker      brokerSettings
	// listed is what the last List saw, and tenants what Read has been asked about.
	listed   listing
	tenants  map[string]bool
	lastSeen lastSeen
	// freshFor is provider.FreshFor, except in tests.
	freshFor time.Duration

	// grants holds a lock for each namespace: its topics' grants are stored in it, and race.
	grants sync.Map
}

var _ provider.Provider = (*Provider)(nil)

// New connects to nothing yet.
func New(cfg Config) (*Provider, error) {
	cfg.Timeout = cmp.Or(cfg.Timeout, 30*time.Second)
	api, err := admin.New(cfg.Connection)
	if err != nil {
		return nil, err
	}
	return &Provider{api: api, clusterName: cfg.ClusterName, tenants: map[string]bool{}, freshFor: provider.FreshFor}, nil
}

// Close releases the connections.
func (p *Provider) Close() { p.api.Close() }

// The names of the kinds.
var (
	tenantKind    = resource.PulsarTenant.Name
	namespaceKind = resource.PulsarNamespace.Name
	topicKind     = resource.PulsarTopic.Name
)

// pathOf returns a resource's path in the admin API.
func pathOf(key resource.Key) string {
	switch key.Kind {
	case tenantKind:
		return "tenants/" + escape(key.Name)
	case namespaceKind:
		return "namespaces/" + escapeParts(key.Name)
	}
	// Pulsar decodes a topic's name as it would a form, in which + is a space.
	local := key.Name[strings.LastIndex(key.Name, "/")+1:]
	return "persistent/" + escapeParts(resource.PulsarParent(key.Name)) + "/" + escape(local)
}

var escape = admin.Escape

func escapeParts(name string) string { return strings.ReplaceAll(escape(name), "%2F", "/") }

// parentOf returns a topic's namespace, or a namespace's tenant.
func parentOf(key resource.Key) resource.Key {
	kind := tenantKind
	if key.Kind == topicKind {
		kind = namespaceKind
	}
	return resource.Key{Kind: kind, Name: resource.PulsarParent(key.Name)}
}

func tenantOf(key resource.Key) string {
	tenant, _, _ := strings.Cut(strings.TrimPrefix(key.Name, resource.PersistentScheme), "/")
	return tenant
}
