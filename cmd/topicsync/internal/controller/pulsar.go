package controller

import (
	"topicsync/cmd/topicsync/internal/config"
	"topicsync/provider"
	"topicsync/provider/pulsar"
)

func openPulsar(cfg *config.Config, p config.Pulsar) (provider.Provider, error) {
	connection := pulsar.Connection{
		URL: p.URL, Token: cfg.PulsarToken(p), TLS: pulsar.TLS(p.TLS), RedirectHosts: p.RedirectHosts, Timeout: p.Timeout,
	}
	if o := p.OAuth2; o.IssuerURL != "" {
		connection.OAuth2 = &pulsar.OAuth2{
			IssuerURL: o.IssuerURL, ClientID: o.ClientID, ClientSecret: cfg.PulsarClientSecret(p), Audience: o.Audience, Scopes: o.Scopes,
		}
	}
	return pulsar.New(pulsar.Config{Connection: connection, ClusterName: p.ClusterName})
}
