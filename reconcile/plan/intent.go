package plan

import (
	"cmp"
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// This file tells our own half-done writes from drift, whenever the process died.

// catchUp brings the record of a field up to date with what has happened since it was saved.
func (p *planner) catchUp(field *resource.Field) {
	if p.obstacleTo(field) == noObstacle {
		p.recoverWrite(field)
		p.rebase(field)
		p.dropOutgrownWrite(field)
	}
}

// rebase takes a field as it is if it has only now become ours to compare.
func (p *planner) rebase(field *resource.Field) {
	name, e := field.Name, p.entry
	git, live := p.Definition.Fields.Get(name), p.Live.Fields.Get(name)
	if undone, ok := e.Undone[name]; ok && field.Equal(git, undone) && !field.Equal(git, e.Declared.Get(name)) {
		delete(e.Undone, name) // Git has taken it after all
	}
	switch {
	case field.Equal(git, e.Declared.Get(name)):
		if !git.IsSet && resource.IgnoresField(e.Ignored, name) {
			e.Echoed.Put(name, live)
		}
	case field.Intrinsic && !e.Echoed.Get(name).IsSet:
		e.Echoed.Put(name, live)
	}
}

// dropOutgrownWrite forgets an announced write to a field that cannot be lowered, once there is no need or no way to send it.
func (p *planner) dropOutgrownWrite(field *resource.Field) {
	w, announced := p.entry.Intent[field.Name]
	if !announced || !field.GrowOnly {
		return
	}
	if f := p.compareSides(field); explains(w, f) && (f.same || field.Shrinks(f.live, f.target)) {
		delete(p.entry.Intent, field.Name)
		p.entry.Echoed.Put(field.Name, f.live)
	}
}

// recoverWrite records an announced write that has since been seen on the cluster.
// A slow one stays, since the provider has yet to clear up after it. So does one
// that calls off another: seeing its value does not show that it was sent, and the other may yet arrive.
func (p *planner) recoverWrite(field *resource.Field) {
	w, ok := p.entry.Intent[field.Name]
	if !ok || field.Slow || len(w.To) > 1 {
		return
	}
	if live := p.Live.Fields.Get(field.Name); field.Equal(live, w.latest()) || p.echoes(field.Name, w.latest()) && live != w.From {
		p.land(field.Name, w.latest(), p.Live)
	}
}

// resend writes Git's value over an announced write that has not been read back.
func (p *planner) resend(diff Diff, earlier Intended) {
	field := p.kind.Field(diff.Field)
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

func (s *situation) looksIntended() bool {
	for name, w := range s.entry.Intent {
		field := s.kind.Field(name)
		known := name != resource.Exists && s.Live.Frozen[name] == "" && !s.neverReported(field)
		omitted := slices.Contains(w.To, resource.Value{}) && (field.Intrinsic || !s.Live.Fields.Get(name).IsSet)
		unsent := s.kind.Piecemeal && !s.Live.Fields.Get(name).IsSet
		if known && !omitted && !unsent && !s.echoes(name, w.latest()) && !oneOf(field, w.To, s.Live.InEffect(name)) {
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
		p.recordAgreement(name, sent, sent)
	case p.Definition == nil || !after.Found:
	case !p.tracks(name) || !sent.IsSet && field.Transient:
		p.recordAgreement(name, resource.Value{}, resource.Value{})
	case w.Undeclared:
		p.recordAgreement(name, resource.Value{}, echo(field, sent, after))
	default:
		p.recordAgreement(name, sent, echo(field, sent, after))
		p.echoSecrets(after)
	}
}

// echoSecrets takes the new mark of a secret that had to be set again with another field.
func (p *planner) echoSecrets(after resource.Live) {
	for _, field := range p.kind.Fields {
		if field.Opaque && after.Matches[field.Name] && p.tracks(field.Name) {
			p.entry.Echoed.Put(field.Name, after.Fields.Get(field.Name))
		}
	}
}

// wasOwnClamp reports whether a conflict was with what the broker had made of our
// own unsettled write, going by its having made the same of it again.
func (s *situation) wasOwnClamp(field *resource.Field, w Intended, after resource.Live) bool {
	if s.Entry == nil || w.Cause != ByConflict {
		return false
	}
	_, unsettled := s.Entry.Intent[field.Name]
	return unsettled && field.Equal(w.From, after.Fields.Get(field.Name))
}

// echo is what the broker made of a write. Where none would alter it, any other value is a hand's, and so drift.
func echo(field *resource.Field, sent resource.Value, after resource.Live) resource.Value {
	if (field.Intrinsic || field.Entry) && !field.IsEchoed() {
		return sent
	}
	return after.Fields.Get(field.Name)
}

// slowWrite names the announced write that takes several passes, if there is one.
func (s *situation) slowWrite() string {
	if s.entry == nil {
		return ""
	}
	if existence, ok := s.entry.Intent[resource.Exists]; ok && existence.latest() == resource.Present {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(s.entry.Intent)) {
		if s.kind.Field(name).Slow {
			return name
		}
	}
	return ""
}

// abandonsSlowWrite reports whether a slow write is under way that nothing asks for any more.
func (s *situation) abandonsSlowWrite() bool {
	name := s.slowWrite()
	return name != "" && (s.Definition == nil || s.Definition.Unmanaged || !s.Live.Found || !s.tracks(name))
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
