package controller

import (
	"topicsync/cmd/topicsync/internal/config"
	"topicsync/provider"
	"topicsync/provider/pulsar"
)

func openPulsar(cfg *config.Config, p config.Pulsar) (provider.Provider, error) {
	connection := pulsar.Connection{
		URL: p.URL, Token: cfg.PulsarToken(p), TLS: tlsOf(p.TLS), RedirectHosts: p.RedirectHosts, Timeout: p.Timeout,
	}
	if p.OAuth2.ClientID != "" {
		connection.OAuth2 = new(grantOf(cfg, p.OAuth2))
	}
	return pulsar.New(pulsar.Config{Connection: connection, ClusterName: p.ClusterName})
}
