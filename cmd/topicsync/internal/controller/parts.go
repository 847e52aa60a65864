package controller

import (
	"log/slog"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/gitsource"
	"topicsync/gitsource/forge"
	"topicsync/provider"
	"topicsync/reconcile"
)

// Parts opens a controller's parts one at a time, so that each can be checked alone.
type Parts struct {
	Config  *config.Config
	Secrets *redact.Secrets
	Log     *slog.Logger
}

// Cache makes the cache folder ready.
func (p Parts) Cache() error {
	_, err := cacheDir(p.Config.CacheDir).holder()
	return err
}

// Repository returns a nil forge where branches are the review.
func (p Parts) Repository() (*gitsource.Mirror, forge.Forge, error) {
	return openRepository(p.Config, p.Secrets, p.Log)
}

// Provider returns the provider of the cluster of that name.
func (p Parts) Provider(cluster string) (provider.Provider, error) {
	return openProvider(p.Config, cluster, p.Log)
}

// Refused returns the first status or plan that the forge refused in this cache's last pass, or "".
func (p Parts) Refused() string {
	return (&reconcile.Feedback{Notebook: cacheDir(p.Config.CacheDir).file(feedbackFile)}).Refused()
}
