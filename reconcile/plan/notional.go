package plan

import (
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// This file plans the kinds that are nothing but their fields. Such a resource is
// never created or deleted as a whole, so all its writes are ordinary ones.

// vacant reports whether the cluster holds nothing of it, so that there is nothing to take over.
func (s *situation) vacant() bool { return s.kind.Notional && len(s.Live.Fields) == 0 }

func (p *planner) occupy() {
	p.startEntry()
	p.compare()
}

// wholeAction says whether the writes bring such a resource about or end it, or returns None.
func (s *situation) wholeAction() Action {
	switch {
	case s.onlyRevoking():
	case s.kind.Notional && s.Definition == nil:
		return Delete
	case s.vacant() && len(s.entry.Echoed) == 0:
		return Create
	}
	return None
}

// strip plans a deletion: every field that is not ignored is removed. Short of one, only the grants are.
func (p *planner) strip() {
	e := p.entry
	clear(e.Drift)
	ignored := slices.Concat(p.ignored, e.Ignored)
	names := slices.Concat(slices.Collect(maps.Keys(p.Live.Fields)), slices.Collect(maps.Keys(e.Intent)), slices.Collect(maps.Keys(e.Echoed)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		live := p.Live.Fields.Get(name)
		_, inFlight := e.Intent[name]
		switch reason := p.Live.WhyUnread(name); {
		case !slices.Contains(e.Granted, name) && (p.onlyRevoking() || resource.IgnoresField(ignored, name)):
			delete(e.Intent, name)
		case reason != "":
			p.report(Blocked, "", "Its definition was removed, but not all of it can be deleted: %s.", reason)
		case live.IsSet || inFlight:
			p.intend(name, Intended{From: live, To: []resource.Value{{}}, Cause: ByCommit})
			if live.IsSet {
				p.step.Diffs = append(p.step.Diffs, Diff{Field: name, Live: live, Outcome: Write})
			}
		}
	}
	if len(p.writes) == 0 && p.step.Status != Blocked && p.onlyRevoking() && !e.Partial {
		p.release("It stays on the cluster, and is no longer managed.")
	} else if len(p.writes) == 0 && p.step.Status != Blocked {
		p.release("Its definition was removed, and nothing that it managed is left on the cluster.")
	}
}

// finishStripping forgets a resource whose deletion has been read back.
func (p *planner) finishStripping() {
	if p.kind.Notional && p.Definition == nil && p.step.Status == InSync && len(p.entry.Intent) == 0 {
		if !p.onlyRevoking() {
			p.happened(Happening(Delete), ByCommit, Change{resource.Exists, resource.Present, resource.Absent})
		} else if !p.entry.Partial {
			return // the next pass releases the rest, and says so
		}
		p.entry = nil
	}
}

// unseen returns the patterns of the fields whose baseline is yet to be taken. A
// section that has never been read counts as ignored, so what it holds is no drift.
func (s *situation) unseen(first bool) []string {
	patterns := s.ignored
	for _, section := range slices.Sorted(maps.Keys(s.Live.Unread)) {
		if (first || slices.Contains(s.entry.Ignored, section)) && !slices.Contains(patterns, section) {
			patterns = append(slices.Clone(patterns), section)
		}
	}
	return patterns
}

// reportUnread says so if Git or the record has fields in a section that cannot be read.
func (p *planner) reportUnread() {
	if len(p.Live.Unread) == 0 || p.entry == nil {
		return
	}
	for _, name := range p.fieldNames() {
		if reason := p.Live.WhyUnread(name); reason != "" && p.tracks(name) {
			p.report(Blocked, name, "Part of it is left as it is: %s.", reason)
		}
	}
}
