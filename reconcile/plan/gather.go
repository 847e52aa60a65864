package plan

import (
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// This file gathers a field's state for the rule, and changes nothing. Each quirk of a
// broker, and each way of recovering from a crash, is folded in here, in one place.

// gathered is a field's state, and what is needed to carry out its verdict.
type gathered struct {
	fieldState
	field *resource.Field
	// git is what the definition says, and target what a write would send: see wanted.
	git, target resource.Value
	// live is the field's own value, and echoed what that was when the two last agreed.
	live, echoed resource.Value
	obstacle     obstacle
	// owed is a write that was decided before, and is sent again whoever has moved.
	owed *Intended
}

// obstacle is why the cluster has no one value to compare.
type obstacle int

const (
	noObstacle obstacle = iota
	// unreadSection hides even which fields there are.
	unreadSection
	// abandonedWrite has left some servers with Git's value and some without.
	abandonedWrite
	frozenField
	unevenServers
)

func (s *situation) gather(field *resource.Field) gathered {
	f := s.compareSides(field)
	earlier, announced := s.entry.Intent[field.Name]
	switch {
	case f.obstacle == unevenServers:
		s.foldUneven(&f)
	case f.unreadable:
	case announced && explains(earlier, f):
		// It is sent again even if it shows already, since an earlier value may still be in flight.
		f.owe(earlier)
	case announced:
		// A third value can only be a hand's, and the write was still wanted.
		f.fieldState = fieldState{offered: f.offered, gitMoved: true, liveMoved: true}
	case s.hasUnseenWork(f):
		f.owe(Intended{From: f.live, To: []resource.Value{f.target}, Cause: ByCommit})
	case f.same || !f.gitMoved && !f.liveMoved:
	case s.entry.Standing == Followed:
		// It is never written to, so whatever differs in effect is drift, whoever moved.
		f.same = f.target.IsSet && (s.neverReported(field) || field.Opaque && !f.liveMoved || field.Equal(s.Live.InEffect(field.Name), f.target))
		f.gitMoved, f.liveMoved, f.unadopted = false, true, false
	case f.unadopted:
		// Nothing is taken from anyone if the broker shows no value, or just another tool's spelling of Git's.
		f.same = s.neverReported(field) || field.Akin != nil && field.Akin(f.target, f.live)
	}
	return f
}

// compareSides is the plain comparison of Git, the cluster and the record.
func (s *situation) compareSides(field *resource.Field) gathered {
	name, e := field.Name, s.entry
	f := gathered{field: field, git: s.Definition.Fields.Get(name), live: s.Live.Fields.Get(name), echoed: e.Echoed.Get(name), obstacle: s.obstacleTo(field)}
	f.target, _ = s.wanted(name)
	declared := e.Declared.Get(name)
	if s.Live.Preset[name] && f.git.IsSet && !declared.IsSet && !f.echoed.IsSet {
		f.echoed = f.live // the cluster came with it, so no hand has set it
	}
	_, f.offered = s.offerTaken(field)
	f.unreadable = f.obstacle != noObstacle
	f.same = field.Equal(f.live, f.target)
	f.gitMoved = !field.Equal(f.git, declared)
	// A write that was slow to show may turn up after its echo was taken.
	f.liveMoved = !field.Equal(f.live, f.echoed) && (!declared.IsSet || !field.Equal(f.live, declared))
	// Some listeners show only the start of a secret's mark.
	f.liveMoved = f.liveMoved && !(field.Opaque && strings.HasPrefix(f.echoed.Text, f.live.Text))
	f.unadopted = !declared.IsSet && slices.Contains(e.Unadopted, name)
	// A password that works is still set again when Git alone asks for that.
	f.same = f.same || s.Live.Matches[name] && (!field.Opaque || f.liveMoved || f.unadopted)
	return f
}

// offerTaken returns the value that Git has taken from our proposal, if it has.
func (s *situation) offerTaken(field *resource.Field) (v resource.Value, taken bool) {
	name, git := field.Name, s.Definition.Fields.Get(field.Name)
	offers, offered := s.entry.Offered[name]
	// If Git still has what the record was saved with, no merge brought that, whatever write has landed since.
	if !offered || !s.Reverted[name] && (field.Equal(git, s.Entry.Declared.Get(name)) || field.Equal(git, s.entry.Declared.Get(name))) {
		return v, false
	} else if oneOf(field, offers, git) {
		return git, true
	}
	// A later commit has moved on. That one is to be applied over the merged value, and is no conflict with it.
	merged, wasMerged := s.entry.Merged[name]
	return merged, wasMerged && field.Equal(s.Live.Fields.Get(name), merged)
}

func (s *situation) obstacleTo(field *resource.Field) obstacle {
	switch name := field.Name; {
	case s.Live.WhyUnread(name) != "":
		return unreadSection
	case s.staysAbandoned(field):
		return abandonedWrite
	case s.Live.Frozen[name] != "":
		return frozenField
	case s.Live.Uneven[name] != "":
		return unevenServers
	}
	return noObstacle
}

// staysAbandoned reports whether the provider gave up on a write, and nothing has earned it a new try.
func (s *situation) staysAbandoned(field *resource.Field) bool {
	w, git, live := s.entry.Intent[field.Name], s.Definition.Fields.Get(field.Name), s.Live.Fields.Get(field.Name)
	if w.Abandoned == "" || s.Restore || !field.Equal(git, w.latest()) || field.Equal(git, live) {
		return false
	}
	return git.IsSet || field.Equal(w.From, live) // a reset is never half made, so another value is a hand's
}

// foldUneven lets through only a write that was asked for. Servers that differ are never drift,
// since there is no one value to propose, and someone may be halfway through a change.
func (s *situation) foldUneven(f *gathered) {
	f.target = f.git
	earlier, announced := s.entry.Intent[f.field.Name]
	_, drifted := s.entry.Drift[f.field.Name]
	switch asked := (Intended{From: f.live, To: []resource.Value{f.git}, Cause: ByCommit}); {
	case s.entry.Standing == Followed:
	case announced:
		f.owe(earlier)
	case f.gitMoved && !drifted:
		f.owe(asked)
	case s.Restore:
		asked.Cause = ByCommand
		f.owe(asked)
	}
}

// explains reports whether an announced write accounts for the live value, wherever the process died.
// So topicsync's own writes never become drift.
func explains(w Intended, f gathered) bool {
	return f.field.Equal(f.live, w.From) || f.same || oneOf(f.field, w.To, f.live)
}

// hasUnseenWork reports whether a field needs a write though it reads as Git has it.
func (s *situation) hasUnseenWork(f gathered) bool {
	// It was never reported, so that it reads as unset proves nothing.
	removed := f.field.CreateOnly && s.entry.Declared.Get(f.field.Name).IsSet && !f.git.IsSet && !f.echoed.IsSet
	// The intent that would have had it cleared up was lost.
	leftover := f.same && f.field.Name == s.Live.Leftover && f.git.IsSet
	return s.entry.Standing == Owned && (removed || leftover)
}

// owe makes the field read as one that only Git has changed.
func (f *gathered) owe(w Intended) {
	f.fieldState, f.owed = fieldState{offered: f.offered, gitMoved: true}, &w
}
