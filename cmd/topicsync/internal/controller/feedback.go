package controller

import (
	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/gitsource/forge"
	"topicsync/reconcile"
)

// feedback returns nil if there is no forge, or it is to get only reviews.
func (c *Controller) feedback(cfg *config.Config, reviews forge.Forge) *reconcile.Feedback {
	settings := cfg.Forge
	statuses, ok := reviews.(forge.Statuses)
	if !ok || !settings.Plans && !settings.Statuses {
		return nil
	}
	return &reconcile.Feedback{
		Statuses: statuses, Commits: settings.Statuses, Plans: settings.Plans, Forks: settings.PlanForks,
		PageURL: cfg.PublicURL, Render: render.Comment, Hide: c.secrets.Hide, Notebook: c.cache.file(feedbackFile),
	}
}
