package plan

import (
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// defined plans a readable resource that Git defines.
func (p *planner) defined() {
	def := p.Definition
	p.recoverExistence()
	if def.Unmanaged {
		p.follow()
	} else if p.entry != nil && p.entry.Standing == Followed {
		p.entry = nil // having watched it gives no right to write to it
	}

	isNew := p.entry == nil || p.entry.Standing == Creating
	owner := p.kind.Owner(p.Name)
	switch {
	case isNew && def.Unmanaged:
		p.report(Unmanaged, "", "It does not exist, and managed: false means that it is not created.")
	case isNew && owner != "" && (def.Adopt == nil || !*def.Adopt):
		p.report(Blocked, "", "By its name, %s belongs to %s. To manage it all the same, add adopt: true to its definition; to only follow it, add managed: false.", p.Name, owner)
	case p.entry == nil && p.Discovered:
		p.adoptDiscovered()
	case isNew && p.vacant():
		p.occupy()
	case isNew && p.Live.Found:
		p.adopt()
	case isNew:
		p.create()
	default:
		p.compare()
	}
	p.reportUnread()
	if p.entry != nil {
		p.entry.File, p.entry.Kept = def.File, def.Kept
	}
}

// follow keeps an entry for a resource that is never written to.
func (p *planner) follow() {
	p.raise(Unmanaged)
	if p.entry == nil || p.entry.Standing == Creating {
		if p.entry = nil; !p.Live.Found {
			return
		}
		p.startEntry()
	}
	p.entry.Standing, p.entry.Refusal, p.entry.Unadopted = Followed, nil, nil
	clear(p.entry.Intent)
	clear(p.entry.Rejected)
}

// startEntry records a resource as it is now. Its overrides become the baseline.
func (p *planner) startEntry() {
	p.entry = (&Entry{ID: p.Live.ID, Ignored: p.unseen(true)}).Clone()
	p.echoAll(p.Live)
}

func (p *planner) echoAll(live resource.Live) {
	clear(p.entry.Echoed)
	for name, text := range live.Fields {
		if p.tracks(name) && live.Frozen[name] == "" && !live.Preset[name] {
			p.entry.Echoed[name] = text
		}
	}
}

func (p *planner) mayAdopt() bool {
	if p.Definition.Adopt != nil {
		return *p.Definition.Adopt
	}
	return p.Defaults.Adopt
}

// adopt takes on a resource that exists already: all of it or, if it differs and
// nobody said adopt, none of it.
func (p *planner) adopt() {
	p.startEntry()
	p.entry.Unadopted = slices.DeleteFunc(slices.Sorted(maps.Keys(p.Definition.Fields)), func(name string) bool { return p.Live.Preset[name] })
	p.compare()
	if p.step.Status == Blocked && len(p.entry.Unadopted) > 0 && !p.mayAdopt() {
		p.entry, p.writes, p.step.Warnings = nil, nil, nil
		p.step.Diffs = slices.DeleteFunc(p.step.Diffs, func(d Diff) bool { return d.Outcome != Block })
		return
	}
	p.markAdopted()
}

// adoptDiscovered starts from the values that were offered, so that merging a
// stale discovery writes nothing: whatever has moved since is drift.
func (p *planner) adoptDiscovered() {
	p.startEntry()
	for name, text := range p.Definition.Fields {
		p.entry.Declared[name], p.entry.Echoed[name] = text, text
	}
	p.compare()
	p.markAdopted()
}

func (p *planner) markAdopted() {
	p.step.Action = Adopt
	p.happened(Happening(Adopt), "", resource.Value{}, resource.Value{})
}

func (p *planner) create() {
	if p.entry == nil {
		p.entry = (&Entry{Standing: Creating}).Clone()
	}
	if !p.writeWhole(ByCommit) && len(p.entry.Intent) == 0 {
		p.entry = nil
	}
}

// writeWhole plans a creation, and reports whether nothing is in its way.
func (p *planner) writeWhole(cause Cause) bool {
	existence := Diff{Field: resource.Exists, Git: resource.Present, Live: resource.Absent}
	if p.Obstacle != "" {
		p.block(existence, "%s", p.Obstacle)
		return false
	}
	p.intend(resource.Exists, Intended{From: resource.Absent, To: []resource.Value{resource.Present}, Cause: cause})
	if cause != ByCommit {
		existence.Outcome = Write
		p.step.Diffs = append(p.step.Diffs, existence)
	}
	for _, name := range p.fieldNames() {
		// A creation has to choose its intrinsic values, ignored or not.
		git, undeclared := p.wanted(name)
		if git.IsSet && (p.tracks(name) || p.kind.Field(name).Intrinsic && !undeclared) {
			p.intend(name, Intended{To: []resource.Value{git}, Cause: cause, Undeclared: undeclared})
			p.step.Diffs = append(p.step.Diffs, Diff{Field: name, Git: git, Outcome: Write})
		}
	}
	return true
}

// missing plans a recorded resource that is gone from the cluster.
func (p *planner) missing() {
	diff := Diff{Field: resource.Exists, Git: resource.Present, Live: resource.Absent}
	cause := p.restoreCause(resource.Exists, resource.Absent)
	if _, underReview := p.entry.Drift[resource.Exists]; p.Live.Lapsed != "" && !underReview && p.entry.Standing == Owned {
		p.report(InSync, "", "%s", p.Live.Lapsed)
		if !p.Restore {
			cause = ByLapse
		}
	}
	if earlier, ok := p.entry.Intent[resource.Exists]; ok {
		cause = earlier.Cause
	} else {
		clear(p.entry.Intent)
	}
	maps.DeleteFunc(p.entry.Drift, func(name string, _ Sighting) bool { return name != resource.Exists })
	maps.DeleteFunc(p.entry.Rejected, func(name string, _ resource.Value) bool { return name != resource.Exists })
	if cause != ByCommit && cause != ByLapse {
		p.sight(diff)
	}
	switch {
	case cause == "":
		p.leave(diff)
	case !p.blockIfLooping(diff, cause):
		p.writeWhole(cause)
	}
}

// removed plans a recorded resource that Git no longer defines.
func (p *planner) removed() {
	e := p.entry
	_, proposed := e.Offered[resource.Exists]
	gone := !p.Live.Found && p.Live.Unreadable == "" && len(p.Live.Unread) == 0
	deletion, announced := e.Intent[resource.Exists]
	switch {
	case gone && announced && deletion.latest() == resource.Absent:
		p.land(resource.Exists, resource.Absent, resource.Live{})
	case e.Standing == Creating && !announced:
		p.entry = nil
	case p.Removal.Hold != "" && !(gone && proposed):
		p.report(Blocked, "", "%s", p.Removal.Hold)
	case gone:
		p.release("Its definition was removed, and it is already gone from the cluster.")
	case !p.Removal.Delete || p.kind.Singleton || e.Standing == Followed:
		p.release("It stays on the cluster, and is no longer managed.")
	case p.Live.Fixed[resource.Exists] != "":
		p.release("It is not deleted, because " + p.Live.Fixed[resource.Exists] + ".")
	case proposed || e.Standing == Creating || e.ID != "" && p.Live.ID != "" && e.ID != p.Live.ID:
		p.release("It is not deleted, because it is not known to be the one that topicsync managed.")
	case p.kind.Notional:
		p.strip()
	default:
		if p.Live.Loss != "" {
			p.report(InSync, "", "%s", p.Live.Loss)
		}
		clear(e.Drift)
		p.step.Diffs = []Diff{{Field: resource.Exists, Git: resource.Absent, Live: resource.Present, Outcome: Write, Discards: true}}
		p.intend(resource.Exists, Intended{From: resource.Present, To: []resource.Value{resource.Absent}, Cause: ByCommit})
	}
}

// releaseKept leaves on the cluster, as undeclared, the fields whose whole document has gone.
func (p *planner) releaseKept() {
	for name, document := range p.entry.Kept {
		if !p.Definition.Fields.Get(name).IsSet && !slices.Contains(slices.Collect(maps.Values(p.Definition.Kept)), document) {
			delete(p.entry.Declared, name)
		}
	}
}

func (p *planner) release(note string) {
	p.entry, p.step.Action = nil, Release
	p.report(InSync, "", "%s", note)
	p.happened(Happening(Release), "", resource.Value{}, resource.Value{})
}
