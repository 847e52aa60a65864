package review

import (
	"slices"
	"time"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file keeps track of when each drifted resource was last seen unchanged.

// NoteDrift is told of a step before the record takes it in. Only a resource that was in sync, with
// the definition that it has now, is known to have been unchanged at the last reading.
func (rs *Reviews) NoteDrift(s *Planned) {
	_, noted := rs.Record.Unchanged[s.Key.String()]
	switch drifted := s.Step.Entry != nil && len(s.Step.Entry.Drift) > 0; {
	case noted && !drifted:
		rs.setUnchanged(s.Key, time.Time{})
	case !noted && drifted && s.Entry != nil && s.Entry.AtRest() && s.Definition != nil && s.Definition.Fields.Equal(s.Entry.Declared) &&
		slices.Equal(s.Entry.Ignored, s.Step.Entry.Ignored) && s.Entry.Standing == s.Step.Entry.Standing && s.Step.Action != plan.Adopt:
		last := rs.Record.LastRead
		if cached := rs.notes().LastRead; cached.At.After(last.At) {
			last = cached
		}
		if !slices.Contains(last.Missed, s.Key.String()) {
			rs.setUnchanged(s.Key, last.At)
		}
	}
}

func (rs *Reviews) setUnchanged(key resource.Key, at time.Time) {
	if rs.Record.Unchanged == nil {
		rs.Record.Unchanged = map[string]time.Time{}
	}
	if rs.Record.Unchanged[key.String()] = at; at.IsZero() {
		delete(rs.Record.Unchanged, key.String())
	}
}

// NoteReading says that this pass has compared every resource but some. That alone is never worth a commit.
func (rs *Reviews) NoteReading(missed []resource.Key) {
	const mostMissed = 100
	if len(missed) > mostMissed {
		return
	}
	reading := record.Reading{At: rs.Now}
	for _, key := range missed {
		reading.Missed = append(reading.Missed, key.String())
	}
	if rs.notes().LastRead = reading; rs.Record.Unsaved() {
		rs.Record.LastRead = reading
	}
}
