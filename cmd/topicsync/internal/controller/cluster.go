package controller

import (
	"cmp"
	"log/slog"
	"strings"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/provider"
	"topicsync/provider/kafka"
	"topicsync/provider/pulsar"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

func openCluster(cfg *config.Config, name string, log *slog.Logger) (reconcile.Cluster, error) {
	c := cfg.Clusters[name]
	broker, err := openProvider(cfg, name, log)
	return reconcile.Cluster{
		Name: name, Broker: c.Broker, Provider: broker, Path: c.Path, Layout: c.Layout, Address: cmp.Or(strings.Join(c.Kafka.Brokers, ", "), c.Pulsar.URL),
		OnDrift: c.OnDrift, Adopt: c.Adopt, Discover: c.Discover,
		Include: c.Include, Exclude: c.Exclude, IgnoreFields: c.IgnoreFields, MaxDeletes: c.MaxDeletes,
		OnUnread: c.OnUnread, IgnoreGroups: c.IgnoreGroups,
		Observe: c.Mode == config.Observe, Freeze: c.Windows, After: reconcile.After(c.After),
	}, err
}

func openProvider(cfg *config.Config, name string, log *slog.Logger) (provider.Provider, error) {
	c := cfg.Clusters[name]
	if c.Broker == resource.Pulsar {
		return openPulsar(cfg, c.Pulsar)
	}
	brokers, err := kafka.New(kafka.Config{
		Brokers: c.Kafka.Brokers, ClientID: c.Kafka.ClientID, Timeout: c.Kafka.Timeout,
		TLS: kafkaTLS(c.Kafka), SASL: kafkaSASL(cfg, c.Kafka),
		Principal:        c.Kafka.Principal,
		Passwords:        config.Passwords(c.SecretsDir),
		Roll:             kafka.Roll(c.Kafka.Roll),
		ReassignThrottle: int64(c.Kafka.ReassignThrottle), Log: log.With("cluster", name),
	})
	if err != nil {
		return nil, err
	}
	return withEndpoints(cfg, name, brokers)
}

func openPulsar(cfg *config.Config, p config.Pulsar) (provider.Provider, error) {
	connection := pulsar.Connection{
		URL: p.URL, Token: cfg.PulsarToken(p), TLS: tlsOf(p.TLS), RedirectHosts: p.RedirectHosts, Timeout: p.Timeout,
	}
	if p.OAuth2.ClientID != "" {
		connection.OAuth2 = new(grantOf(cfg, p.OAuth2))
	}
	return pulsar.New(pulsar.Config{Connection: connection, ClusterName: p.ClusterName})
}
