package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/resource"
)

// write plans to give a field Git's value, unless that is impossible or discards data unasked.
func (p *planner) write(diff Diff, cause Cause) {
	field := p.kind.Field(diff.Field)
	confirmed := p.Restore || cause == ByRejection && p.entry.Confirmed
	if reason := p.impossible(field, diff); reason != "" {
		p.block(diff, "%s", reason)
		return
	}
	if diff.Discards && cause.guarded() && !confirmed {
		p.block(diff, "Changing %s from %s to %s can discard data, so it waits to be confirmed. To go ahead, run: topicsync sync --restore %s",
			resource.ShortName(diff.Field), field.Human(p.Live.InEffect(diff.Field)), field.Human(diff.Git), inert.Word(p.Name))
		return
	}
	_, undeclared := p.wanted(diff.Field)
	p.intend(diff.Field, Intended{From: diff.Live, To: []resource.Value{diff.Git}, Cause: cause, Undeclared: undeclared})
	if !field.Equal(diff.Git, diff.Live) {
		diff.Outcome = Write
		p.step.Diffs = append(p.step.Diffs, diff)
		if upheaval := p.Live.Upheaval[diff.Field]; upheaval != "" {
			p.report(InSync, diff.Field, "%s", upheaval)
		}
	}
}

// impossible says why a field cannot be given Git's value in place, or returns "".
func (s *situation) impossible(field *resource.Field, diff Diff) string {
	short := resource.ShortName(field.Name)
	switch {
	case field.Shrinks(diff.Live, diff.Git):
		return fmt.Sprintf("%s has %s %s, and they cannot be reduced to %s. Set %s: %s, or create a new one under another name.",
			s.Key, diff.Live.Text, short, diff.Git.Text, short, diff.Live.Text)
	case field.CreateOnly:
		return fmt.Sprintf("%s can only be set at creation, and nothing is ever recreated. Put its value back, or create a new one under another name.", short)
	case s.Live.Fixed[field.Name] != "":
		return fmt.Sprintf("%s cannot be changed in place: %s", short, s.Live.Fixed[field.Name])
	}
	return ""
}

// blockIfUnfit blocks a definition that the cluster must not be given, whatever else it asks for.
func (p *planner) blockIfUnfit() (blocked bool) {
	for _, field := range p.kind.Fields {
		name := field.Name
		if reason := p.Live.Unfit[name]; reason != "" && !p.Definition.Unmanaged && (!p.Live.Found || !resource.IgnoresField(p.ignored, name)) {
			p.block(Diff{Field: name, Git: p.Definition.Fields.Get(name), Live: p.Live.Fields.Get(name)}, "%s", reason)
			blocked = true
		}
	}
	return blocked
}

func (p *planner) block(diff Diff, format string, args ...any) {
	diff.Outcome = Block
	p.step.Diffs = append(p.step.Diffs, diff)
	p.report(Blocked, diff.Field, format, args...)
}

func (p *planner) intend(name string, w Intended) {
	if p.writes == nil {
		p.writes = map[string]Intended{}
	}
	p.writes[name] = w
}

func (s *situation) gitFields() resource.Fields {
	if s.Definition == nil {
		return nil
	}
	return orNil(s.Definition.Fields)
}

// holdUnprotected takes out the writes that can discard data while another, which would have kept more, is blocked.
// A commit may cut retention only because it also turns deletion off.
func (p *planner) holdUnprotected() {
	protects := func(d Diff) bool {
		field := p.kind.Field(d.Field)
		return d.Outcome == Block && field.Discards != nil && field.Discards(cmp.Or(d.Git, d.Inherited), p.Live.InEffect(d.Field))
	}
	missing := slices.IndexFunc(p.step.Diffs, protects)
	for i, d := range p.step.Diffs {
		if _, announced := p.writes[d.Field]; missing >= 0 && announced && d.Outcome == Write && d.Discards && !p.Restore {
			delete(p.writes, d.Field)
			p.step.Diffs[i].Outcome = Block
			p.report(Blocked, d.Field, "%s is held back too, since it can discard data without %s.", resource.ShortName(d.Field), resource.ShortName(p.step.Diffs[missing].Field))
		}
	}
}

func (p *planner) holdVetoed() {
	if p.Veto == "" || len(p.writes) == 0 {
		return
	}
	p.writes = nil
	for i, diff := range p.step.Diffs {
		if diff.Outcome == Write {
			p.step.Diffs[i].Outcome = Block
		}
	}
	p.report(Blocked, "", "%s", p.Veto)
	if p.entry.Standing == Creating && len(p.entry.Intent) == 0 || p.Entry == nil && p.vacant() {
		p.entry = nil
	}
}

// holdRefused takes out the writes that the broker has refused already, so that nothing loops.
func (p *planner) holdRefused() {
	if p.entry == nil || p.entry.Refusal == nil || p.Live.Unreadable != "" {
		return
	}
	refusal := p.entry.Refusal
	held := resource.Values{}
	for name, w := range p.writes {
		if refused, ok := refusal.Set[name]; ok && refused == w.latest() {
			held[name] = refused
		}
	}
	if len(held) == 0 || p.Retry || p.Restore || !maps.Equal(refusal.Git, p.gitFields()) {
		p.entry.Refusal = nil
		return
	}
	maps.DeleteFunc(p.writes, func(name string, _ Intended) bool { _, ok := held[name]; return ok })
	if !refusal.Final {
		p.step.Held = held
	}
	p.report(Failed, held.Names()[0], "The broker refused: %s", refusal.Reason)
}

// announceWrites adds the writes to the intent. Values that were announced
// before stay in it, since any of them may yet turn up on the cluster.
func (p *planner) announceWrites() {
	if len(p.entry.Intent) == 0 {
		p.entry.Memo = p.Live.Memo
	}
	if _, again := p.entry.Intent[resource.Exists]; again && !p.Live.Found {
		p.announceOmissions()
	}
	p.step.Set = resource.Values{}
	for name, w := range p.writes {
		p.step.Set[name] = w.latest()
		p.announce(name, w)
	}
	p.step.Action = p.writeAction()
}

func (p *planner) announce(name string, w Intended) {
	to := w.latest()
	others := slices.DeleteFunc(slices.Clone(p.entry.Intent[name].To), func(v resource.Value) bool { return v == to })
	w.To = append(others, to)
	p.entry.Intent[name] = w
}

// announceOmissions notes the fields that only one of two attempts at a creation sets.
func (p *planner) announceOmissions() {
	for _, name := range p.fieldNames() {
		_, before := p.entry.Intent[name]
		if _, now := p.writes[name]; before != now {
			p.announce(name, Intended{To: []resource.Value{{}}, Cause: ByCommit, Undeclared: p.entry.Intent[name].Undeclared})
		}
	}
}

func (p *planner) writeAction() Action {
	if w, ok := p.writes[resource.Exists]; ok {
		return actionOf(resource.Exists, w.latest(), w.Cause)
	}
	if whole := p.wholeAction(); whole != None {
		return whole
	}
	restores := true
	for _, w := range p.writes {
		restores = restores && w.Cause.Restores()
	}
	onlyPins := !slices.ContainsFunc(p.step.Diffs, func(d Diff) bool {
		return d.Outcome == Write && (d.Live.IsSet || !p.kind.Field(d.Field).Equal(d.Git, d.Inherited))
	})
	switch {
	case p.step.Action == Adopt && onlyPins:
		return Adopt
	case restores:
		return Restore
	}
	return Update
}

func actionOf(field string, to resource.Value, cause Cause) Action {
	switch {
	case cause.Restores():
		return Restore
	case field != resource.Exists:
		return Update
	case to == resource.Absent:
		return Delete
	}
	return Create
}
