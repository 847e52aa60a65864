package plan

import (
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// defined plans a readable resource that Git defines.
func (p *planner) defined() {
	def := p.Definition
	if !p.changeExtent() {
		return
	}
	p.recoverExistence()
	if def.Unmanaged {
		p.follow()
	} else if p.entry != nil && p.entry.Standing == Followed {
		p.entry = nil // having watched it gives no right to write to it
	}

	if p.Reverted[resource.Exists] && !p.Live.Found && !def.Unmanaged {
		p.entry = nil // the merge released it, and the revert defines it afresh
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

// adopt takes on a resource that exists already: all of it or, if nobody said
// adopt and it differs or cannot all be compared, none of it.
func (p *planner) adopt() {
	p.startEntry()
	p.entry.Unadopted = slices.DeleteFunc(slices.Sorted(maps.Keys(p.Definition.Fields)), func(name string) bool { return p.Live.Preset[name] })
	p.compare()
	matches := !slices.ContainsFunc(p.entry.Unadopted, func(name string) bool { _, pinned := p.writes[name]; return !pinned })
	if matches || p.mayAdopt() {
		p.markAdopted()
		return
	}
	p.reportUnread()
	p.entry, p.writes, p.step.Warnings = nil, nil, nil
	p.step.Diffs = slices.DeleteFunc(p.step.Diffs, func(d Diff) bool { return d.Outcome != Block })
	if len(p.step.Diffs) == 0 {
		p.report(Pending, "", "It exists already, and is adopted once it can be compared, or if its definition says adopt: true.")
	}
}

// adoptDiscovered starts from the values that were offered, so that merging a stale
// discovery writes nothing: whatever has moved since is drift, and stays unadopted.
func (p *planner) adoptDiscovered() {
	p.startEntry()
	for name, text := range p.Definition.Fields {
		if p.entry.Declared[name] = text; !p.kind.Field(name).Opaque {
			p.entry.Echoed[name] = text
		}
	}
	p.entry.Unadopted = append(slices.Sorted(maps.Keys(p.Definition.Fields)), resource.Exists)
	p.compare()
	p.markAdopted()
}

func (p *planner) markAdopted() {
	p.step.Action = Adopt
	p.happened(Happening(Adopt), "")
}
