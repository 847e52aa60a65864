package controller

import (
	"slices"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/provider"
	"topicsync/provider/registry"
	"topicsync/reconcile/resource"
)

// withEndpoints joins the brokers to whatever else the cluster is configured with.
func withEndpoints(cfg *config.Config, name string, brokers provider.Provider) (provider.Provider, error) {
	others, err := openEndpoints(cfg, name)
	if err != nil {
		brokers.Close()
		return nil, err
	} else if len(others) == 0 {
		return brokers, nil
	}
	// The brokers get the rest, and say what is missing from the configuration for a kind that is not theirs.
	rest := func(key resource.Key) bool {
		return !slices.ContainsFunc(others, func(e provider.Endpoint) bool { return e.Serves(key) })
	}
	return provider.Join(append([]provider.Endpoint{{Serves: rest, Provider: brokers}}, others...)...), nil
}

// openEndpoints returns them in the order in which their resources are created. None has a connection yet.
func openEndpoints(cfg *config.Config, name string) (endpoints []provider.Endpoint, _ error) {
	if e := cfg.Clusters[name].SchemaRegistry; e.URL != "" {
		password, token := cfg.EndpointSecrets("clusters."+name+".schemaRegistry", e)
		schemas, err := registry.New(registry.Config{URL: e.URL, TLS: tlsOf(e.TLS), Username: e.Username, Password: password, Token: token, Timeout: e.Timeout})
		if err != nil {
			return nil, err
		}
		endpoints = append(endpoints, provider.Endpoint{
			Name: "schema registry", Provider: schemas, Serves: func(key resource.Key) bool { return key.Kind == resource.Schema.Name },
		})
	}
	if len(cfg.Clusters[name].Connect) > 0 {
		connectors, err := openConnect(cfg, name)
		return append(endpoints, connectors), err
	}
	return endpoints, nil
}
