// Package plan decides what a pass does about a resource, from three things:
// Git, the live cluster, and the record of the last time that they agreed.
// It is pure: no I/O, no clock, and no knowledge of any broker.
package plan

import (
	"fmt"
	"slices"
	"time"

	"topicsync/reconcile/resource"
)

// Input is everything that is known about one resource.
type Input struct {
	resource.Key
	// Definition is nil once Git no longer has one; Removal then says what that means.
	Definition *resource.Definition
	Removal    Removal
	// Entry is nil if the record has none.
	Entry *Entry
	Live  resource.Live

	Defaults Defaults
	// Discovered says that the definition is just what our discovery offered.
	Discovered bool
	// Reverted marks the fields whose merged proposal was in Git, and gave way to the old value again, since Entry.
	Reverted map[string]bool
	// Obstacle is why the resource cannot be created, if something is in its way.
	Obstacle string
	// Veto is why none of the writes that it needs may be sent.
	Veto string
	// Restore says that a person asked for Git's values, whatever they discard.
	Restore bool
	// Retry says that the writes which the broker refused have now passed its check.
	Retry bool
	Now   time.Time
}

// Defaults are a cluster's settings for definitions that have none of their own.
type Defaults struct {
	OnDrift      resource.OnDrift
	Adopt        bool
	IgnoreFields []string
}

// Removal is what Git's history says about a definition that is gone.
type Removal struct {
	Delete bool
	// Hold is why the resource must stay owned for now, if it must.
	Hold string
	// Spared is why it is not to be deleted, where someone may expect it to be.
	Spared string
}

// OnDrift returns the drift policy in force for the resource.
func (in Input) OnDrift() resource.OnDrift {
	if in.Definition != nil && in.Definition.OnDrift != "" {
		return in.Definition.OnDrift
	}
	return in.Defaults.OnDrift
}

// Decide plans one resource.
func Decide(in Input) Step {
	p := planner{situation: newSituation(in), step: Step{Status: InSync, Action: None}}
	if p.untouched() {
		return Step{Status: InSync, Eventually: InSync, Action: None, Entry: in.Entry}
	}
	if in.Entry != nil {
		p.entry = in.Entry.Clone()
	}
	switch {
	case p.Definition == nil && !p.Removal.Delete && p.slowWrite() == "" && len(p.entry.Granted) == 0:
		p.removed() // a release rests on Git alone
	case p.Live.Unreadable != "":
		p.report(Failed, "", "It cannot be read, so it is left as it is: %s", p.Live.Unreadable)
	case p.abandonsSlowWrite():
		p.finishSlowWrite()
	case p.Definition == nil:
		p.removed()
	case len(p.Live.Unfit) > 0 && p.blockIfUnfit():
	default:
		p.defined()
	}
	return p.finish()
}

// planner is the working state of one decision. It alone changes anything, and only its copy of the entry.
type planner struct {
	situation
	step   Step
	writes map[string]Intended
}

// severity lists the statuses from least to most in need of attention.
var severity = []Status{InSync, Drifted, Pending, Unmanaged, Blocked, Failed}

func (p *planner) raise(status Status) {
	if slices.Index(severity, status) > slices.Index(severity, p.step.Status) {
		p.step.Status = status
	}
}

func (p *planner) report(status Status, field, format string, args ...any) {
	p.raise(status)
	note := Note{Field: field, Text: fmt.Sprintf(format, args...)}
	if !slices.ContainsFunc(p.step.Notes, func(n Note) bool { return n.Text == note.Text }) {
		p.step.Notes = append(p.step.Notes, note)
	}
}

// happened adds the changes to the step's event of that kind and cause.
func (p *planner) happened(what Happening, cause Cause, changes ...Change) {
	i := slices.IndexFunc(p.step.Events, func(e Event) bool { return e.What == what && e.Cause == cause })
	if i < 0 {
		i, p.step.Events = len(p.step.Events), append(p.step.Events, Event{What: what, Cause: cause})
	}
	for _, c := range changes {
		p.step.Events[i].Changes = append(p.step.Events[i].Changes, p.withoutMarks(c, what, cause))
	}
}

// withoutMarks tells of a secret by Git's version of it, or as hidden if it was a hand's.
func (p *planner) withoutMarks(c Change, what Happening, cause Cause) Change {
	field := p.kind.Field(c.Field)
	if !field.Opaque || !c.From.IsSet {
		return c
	}
	if c.From = field.Shown(c.From); what == SawDrift {
		c.To = field.Shown(c.To)
	}
	if declared := p.entry.Declared.Get(c.Field); declared.IsSet && (what == SawDrift || cause == ByCommit) {
		c.From = declared
	}
	return c
}

// finish turns the writes into an intent, and keeps Input.Entry itself if nothing changed.
func (p *planner) finish() Step {
	p.holdUnprotected()
	p.holdVetoed()
	p.noteGrants()
	p.holdRefused()
	p.step.Eventually = p.step.Status
	if len(p.writes) > 0 {
		p.announceWrites()
	}
	if p.step.Action != None {
		p.raise(Pending)
	}
	if p.step.Entry = p.finishedEntry(); p.step.Entry.Equal(p.Entry) {
		p.step.Entry = p.Entry
	}
	return p.step
}

// finishedEntry shares the definition's values where it can, which spares memory and later comparisons.
func (p *planner) finishedEntry() *Entry {
	if p.entry == nil {
		return nil
	}
	if p.Definition != nil && p.entry.Declared.Equal(p.Definition.Fields) {
		p.entry.Declared = p.Definition.Fields
	}
	return p.entry.Tidy()
}
