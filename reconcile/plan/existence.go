package plan

import (
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// This file plans a defined resource that the cluster does not have.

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
	p.step.Diffs = slices.Grow(p.step.Diffs, len(p.Definition.Fields))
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
