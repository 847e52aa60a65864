package controller

import (
	"topicsync/cmd/topicsync/internal/config"
	"topicsync/provider"
	"topicsync/provider/connect"
)

func openConnect(cfg *config.Config, cluster string) (provider.Endpoint, error) {
	configs := map[string]connect.Config{}
	for name, c := range cfg.Clusters[cluster].Connect {
		password, token := cfg.EndpointSecrets("clusters."+cluster+".connect."+name, c.Endpoint)
		configs[name] = connect.Config{
			URL: c.URL, TLS: tlsOf(c.TLS), Username: c.Username, Password: password, Token: token, Timeout: c.Timeout, ValidatePlans: c.ValidatePlans,
		}
	}
	connectors, err := connect.New(configs)
	return provider.Endpoint{Name: "Connect", Serves: connect.Serves, Provider: connectors}, err
}
