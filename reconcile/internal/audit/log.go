// Package audit is the history of a cluster: what happened to each resource, and who or what caused it.
package audit

import (
	"context"
	"log/slog"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Event describes what happened to a resource in a pass that applies the commits after one, up to another.
func Event(r *record.Record, s *review.Planned, e plan.Event, after, commit string) record.Event {
	event := record.Event{Key: s.Key, Event: e}
	if e.What == plan.SawDrift || e.What == plan.SawRecreated {
		return event
	}
	event.Commit, event.After = commit, after
	if s.Definition != nil {
		event.File = s.Definition.File
	} else if s.Entry != nil {
		event.File = s.Entry.File
	}
	behind, decided := r.Get(s.Key).Proposal, e.What == plan.Accepted || e.Cause == plan.ByRejection
	if found := r.Get(s.Key).Found; s.Discovered && found != nil {
		behind, decided = r.DiscoveryOf(found.Team), true
	}
	if behind != nil && decided {
		event.Review, event.Reviewer = behind.URL, behind.EndedBy
	}
	return event
}

// Log writes an event as one structured line.
func Log(log *slog.Logger, event record.Event) {
	level, message := slog.LevelInfo, "changed"
	switch event.What {
	case plan.SawDrift, plan.SawRecreated:
		level, message = slog.LevelWarn, "drift"
	case plan.Accepted, plan.Happening(plan.Adopt), plan.Happening(plan.Release):
		message = "recorded"
	}
	attrs := []slog.Attr{slog.String("kind", event.Kind), slog.String("name", event.Name), slog.String("action", string(event.What))}
	if event.Cause != "" {
		attrs = append(attrs, slog.String("cause", string(event.Cause)))
	}
	for _, c := range event.Changes {
		attrs = append(attrs, slog.Group(c.Field, "from", loggable(c.From), "to", loggable(c.To)))
	}
	if event.Commit != "" {
		attrs = append(attrs, slog.String("commit", event.Commit))
	}
	log.LogAttrs(context.Background(), level, message, attrs...)
}

func loggable(v resource.Value) string {
	if !v.IsSet {
		return "unset"
	}
	return v.Text
}
