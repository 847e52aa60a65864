package plan

import (
	"cmp"
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// This file tells our own half-done writes from drift, whenever the process died.

// recoverWrite records an announced write that has since been seen on the cluster.
// A slow one stays, since the provider has yet to clear up after it. So does one
// that calls off another: the old value does not show that it was ever sent.
func (p *planner) recoverWrite(field *resource.Field) {
	w, ok := p.entry.Intent[field.Name]
	if !ok || field.Slow || len(w.To) > 1 && field.Equal(w.From, w.latest()) {
		return
	}
	if field.Equal(p.Live.Fields.Get(field.Name), w.latest()) {
		p.land(field.Name, w.latest(), p.Live)
	}
}

// resend writes Git's value over an announced write that has not been read back.
// It does so even if the value is live already, since the other may be in flight.
func (p *planner) resend(diff Diff, earlier Intended) {
	field := p.kind.Field(diff.Field)
	if field.GrowOnly && (field.Equal(diff.Git, diff.Live) || field.Shrinks(diff.Live, diff.Git)) {
		delete(p.entry.Intent, diff.Field)
		p.entry.Echoed.Put(diff.Field, diff.Live)
		p.compareField(diff.Field)
		return
	}
	cause := earlier.Cause
	if field.Equal(diff.Git, earlier.latest()) {
		diff.Discards = diff.Discards && !cause.guarded() // it passed the guard when it was announced
	} else if !cause.guarded() || !field.Equal(diff.Live, earlier.From) {
		cause = ByCommit
	}
	p.write(diff, cause)
	if w, ok := p.writes[diff.Field]; ok {
		w.From = earlier.From
		p.writes[diff.Field] = w
	}
}

// recoverExistence settles an announced creation or deletion of a resource that
// is defined and exists. One that does not look like what we asked for may be
// someone else's, and is treated as theirs.
func (p *planner) recoverExistence() {
	if p.entry == nil || !p.Live.Found {
		return
	}
	existence, announced := p.entry.Intent[resource.Exists]
	switch {
	case announced && existence.latest() == resource.Present && p.looksIntended():
		p.landCreation(p.Live)
	case p.entry.Standing == Creating:
		p.entry = nil
	case announced && existence.latest() == resource.Present:
		clear(p.entry.Intent)
	default:
		delete(p.entry.Intent, resource.Exists)
	}
}

func (p *planner) looksIntended() bool {
	for name, w := range p.entry.Intent {
		field := p.kind.Field(name)
		known := name != resource.Exists && p.Live.Frozen[name] == "" && !p.neverReported(field)
		omitted := slices.Contains(w.To, resource.Value{}) && (field.Intrinsic || !p.Live.Fields.Get(name).IsSet)
		unsent := p.kind.Piecemeal && !p.Live.Fields.Get(name).IsSet
		if known && !omitted && !unsent && !oneOf(field, w.To, p.Live.InEffect(name)) {
			return false
		}
	}
	return true
}

// landCreation records a creation that has been read back.
func (p *planner) landCreation(after resource.Live) {
	e := p.entry
	intent := maps.Clone(e.Intent)
	existence := intent[resource.Exists]
	p.land(resource.Exists, resource.Present, after)
	e.ID, e.Successor, e.Standing, e.Ignored, e.Unadopted = after.ID, "", Owned, p.ignored, nil
	clear(e.Intent)
	clear(e.Declared)
	for _, name := range slices.Sorted(maps.Keys(intent)) {
		w := intent[name]
		sent := w.latest()
		if live := after.Fields.Get(name); len(w.To) > 1 && oneOf(p.kind.Field(name), w.To, live) {
			sent = live // an earlier attempt may be the one that got through
		} else if len(w.To) > 1 && p.kind.Field(name).Intrinsic && slices.Contains(w.To, resource.Value{}) {
			continue
		}
		if name == resource.Exists || !sent.IsSet {
			continue
		}
		if live := after.Fields.Get(name); p.kind.Piecemeal && !p.kind.Field(name).Equal(live, sent) {
			e.Intent[name] = Intended{From: live, To: w.To, Cause: ByCommit, Undeclared: w.Undeclared}
			continue
		}
		if !w.Undeclared && p.tracks(name) {
			e.Declared.Put(name, sent)
		}
		p.happened(Happening(actionOf(resource.Exists, resource.Present, existence.Cause)), existence.Cause, Change{Field: name, To: sent})
	}
	p.echoAll(after)
	for name, w := range e.Intent {
		if w.Undeclared { // the record is all that knows of it
			e.Echoed.Put(name, w.latest())
		}
	}
}

// land records one write that has been read back.
func (p *planner) land(name string, sent resource.Value, after resource.Live) {
	e := p.entry
	w := e.Intent[name]
	delete(e.Intent, name)
	field := p.kind.Field(name)
	if field.Slow && !sent.IsSet { // only cleared up after
		sent = cmp.Or(after.Fields.Get(name), w.From)
	}
	changed := !field.Equal(w.From, sent)
	if changed {
		p.happened(Happening(actionOf(name, sent, w.Cause)), w.Cause, Change{name, w.From, sent})
	}
	if changed && (w.Cause == ByRevert || w.Cause == ByConflict) && !p.wasOwnClamp(field, w, after) {
		e.Undone[name] = w.From
	}
	if w.Cause.unattended() {
		e.Restores[name] = append(p.recentRestores(name), p.Now)
	} else {
		delete(e.Restores, name)
	}
	switch {
	case name == resource.Exists && sent == resource.Absent:
		p.entry = nil
	case name == resource.Exists:
		p.forgetDrift(name)
	case p.Definition == nil && after.Found && field.Slow: // its definition may yet come back
		p.agree(name, sent, sent)
	case p.Definition == nil || !after.Found:
	case !p.tracks(name) || !sent.IsSet && field.Transient:
		p.agree(name, resource.Value{}, resource.Value{})
	case w.Undeclared:
		p.agree(name, resource.Value{}, echo(field, sent, after))
	default:
		p.agree(name, sent, echo(field, sent, after))
	}
}

// wasOwnClamp reports whether a conflict was with what the broker had made of our
// own unsettled write, going by its having made the same of it again.
func (p *planner) wasOwnClamp(field *resource.Field, w Intended, after resource.Live) bool {
	if p.Entry == nil || w.Cause != ByConflict {
		return false
	}
	_, unsettled := p.Entry.Intent[field.Name]
	return unsettled && field.Equal(w.From, after.Fields.Get(field.Name))
}

// echo is what the broker made of a write. Where none would alter it, any other value is a hand's, and so drift.
func echo(field *resource.Field, sent resource.Value, after resource.Live) resource.Value {
	if field.Intrinsic || field.Entry {
		return sent
	}
	return after.Fields.Get(field.Name)
}

// slowWrite names the announced write that takes several passes, if there is one.
func (p *planner) slowWrite() string {
	if p.entry == nil {
		return ""
	}
	if existence, ok := p.entry.Intent[resource.Exists]; ok && existence.latest() == resource.Present {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(p.entry.Intent)) {
		if p.kind.Field(name).Slow {
			return name
		}
	}
	return ""
}

// abandonsSlowWrite reports whether a slow write is under way that nothing asks for any more.
func (p *planner) abandonsSlowWrite() bool {
	name := p.slowWrite()
	return name != "" && (p.Definition == nil || p.Definition.Unmanaged || !p.Live.Found || !p.tracks(name))
}

// finishSlowWrite lets the provider clear up, changing nothing more, before anything else is decided.
func (p *planner) finishSlowWrite() {
	name := p.slowWrite()
	if reason := p.Live.Frozen[name]; reason != "" {
		p.report(Pending, name, "%s: %s", resource.ShortName(name), reason)
		return
	}
	w := p.entry.Intent[name]
	w.To = []resource.Value{{}}
	p.intend(name, w)
	p.report(Pending, name, "Clearing up after a change of %s. The next pass does the rest.", resource.ShortName(name))
}
