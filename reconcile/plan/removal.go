package plan

import (
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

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
	case p.onlyRevoking() && e.Standing == Owned:
		p.strip()
	case p.Removal.Spared != "":
		p.release("It stays on the cluster, and is no longer managed: " + p.Removal.Spared + ".")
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
	p.happened(Happening(Release), "")
}
