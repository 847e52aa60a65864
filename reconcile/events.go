package reconcile

import (
	"context"
	"log/slog"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// logEvents puts what happened to a resource into the history and the log, a line for each kind of thing.
func (p *pass) logEvents(s *review.Subject) {
	if !p.write {
		return
	}
	for _, e := range s.Step.Events {
		event := p.newEvent(s, e)
		p.record.Log(event)
		if event.Cause != "" {
			p.logEvent(event)
		} else {
			// Until the record is saved, what looks like drift may be another controller's write.
			p.lease.afterSave = append(p.lease.afterSave, func() { p.logEvent(event) })
		}
	}
}

func (p *pass) newEvent(s *review.Subject, e plan.Event) record.Event {
	event := record.Event{Key: s.Key, Event: e}
	if e.What == plan.SawDrift || e.What == plan.SawRecreated {
		return event
	}
	event.Commit, event.After = p.commit, p.previous
	if s.Definition != nil {
		event.File = s.Definition.File
	} else if s.Entry != nil {
		event.File = s.Entry.File
	}
	r := p.record.Get(s.Key).Proposal
	decided := e.What == plan.Accepted || e.Cause == plan.ByRejection
	if s.Discovered {
		r, decided = p.record.Discovery, true
	}
	if r != nil && decided {
		event.Review, event.Reviewer = r.URL, r.EndedBy
	}
	return event
}

func (p *pass) logEvent(event record.Event) {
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
	p.log.LogAttrs(context.Background(), level, message, attrs...)
}

func loggable(v resource.Value) string {
	if !v.IsSet {
		return "unset"
	}
	return v.Text
}
