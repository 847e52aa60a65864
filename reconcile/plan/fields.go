package plan

import (
	"maps"
	"slices"

	"topicsync/reconcile/resource"
)

// compare applies the three-way rule to a recorded resource, field by field.
func (p *planner) compare() {
	p.acceptOffered()
	p.releaseKept()
	if !p.Live.Found {
		p.missing()
		return
	}
	p.forgetDrift(resource.Exists)
	p.adopted(resource.Exists)
	for _, name := range p.fieldNames() {
		p.compareField(name)
	}
	p.entry.Ignored = p.unseen(false)
	p.compareID()
}

func (p *planner) fieldNames() []string {
	names := slices.Collect(maps.Keys(p.entry.Intent))
	names = slices.AppendSeq(names, maps.Keys(p.entry.Drift))
	names = slices.AppendSeq(names, maps.Keys(p.entry.Rejected))
	for _, fields := range []resource.Fields{p.Definition.Fields, p.entry.Declared, p.entry.Echoed, p.Live.Fields} {
		names = slices.AppendSeq(names, maps.Keys(fields))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == resource.Exists })
}

// wanted returns Git's value. An override that was there at creation or
// adoption, and that Git has never declared, stands in for one.
func (p *planner) wanted(name string) (v resource.Value, undeclared bool) {
	if git := p.Definition.Fields.Get(name); git.IsSet || p.entry.Declared.Get(name).IsSet {
		return git, false
	}
	return p.entry.Echoed.Get(name), true
}

// compareField is the three-way rule. The first case that fits decides.
func (p *planner) compareField(name string) {
	field, e := p.kind.Field(name), p.entry
	if !p.tracks(name) {
		p.agree(name, resource.Value{}, resource.Value{})
		delete(e.Intent, name)
		return
	}
	if p.Live.WhyUnread(name) != "" {
		return
	}
	if p.holdAbandoned(field) {
		return
	}
	if reason := p.Live.Frozen[name]; reason != "" {
		p.frozen(field, reason)
		return
	}
	if how := p.Live.Uneven[name]; how != "" {
		p.uneven(field, how)
		return
	}
	p.recoverWrite(field)
	p.rebase(field)

	git, live := p.Definition.Fields.Get(name), p.Live.Fields.Get(name)
	declared, echoed := e.Declared.Get(name), e.Echoed.Get(name)
	if p.Live.Preset[name] && git.IsSet && !declared.IsSet && !echoed.IsSet {
		echoed = live
	}
	wanted, _ := p.wanted(name)
	gitChanged := !field.Equal(git, declared)
	// A write that was slow to show may turn up after its echo was taken.
	liveChanged := !field.Equal(live, echoed) && (!declared.IsSet || !field.Equal(live, declared))
	diff := p.diff(field, wanted)

	switch earlier, unsettled := e.Intent[name]; {
	case unsettled && (field.Equal(live, earlier.From) || field.Equal(live, wanted) || oneOf(field, earlier.To, live)):
		p.resend(diff, earlier)
	case unsettled:
		p.overwrite(diff, ByConflict)
	case field.CreateOnly && declared.IsSet && !git.IsSet && !echoed.IsSet && e.Standing == Owned:
		p.write(diff, ByCommit) // it was never reported, so that it reads as unset proves nothing
	case field.Equal(live, wanted) && name == p.Live.Leftover && git.IsSet && e.Standing == Owned:
		p.write(diff, ByCommit) // the intent that would have had it cleared up was lost
	case field.Equal(live, wanted):
		p.agree(name, git, live)
	case !gitChanged && !liveChanged:
		p.agree(name, git, echoed)
		p.warnIfNotInEffect(field, p.Live)
	case e.Standing == Followed:
		p.followField(field, diff)
	case slices.Contains(e.Unadopted, name) && !declared.IsSet:
		p.adoptField(field, diff)
	case !liveChanged:
		p.forgetDrift(name)
		p.write(diff, ByCommit)
	case !gitChanged:
		p.drifted(diff)
	default:
		p.overwrite(diff, ByConflict)
	}
}

// acceptOffered moves the last agreement forward where Git has taken a value
// from our proposal, whatever the cluster shows now. So a merge writes nothing.
func (p *planner) acceptOffered() {
	for _, name := range slices.Sorted(maps.Keys(p.entry.Offered)) {
		field, git := p.kind.Field(name), p.Definition.Fields.Get(name)
		merged, wasMerged := p.entry.Merged[name]
		switch {
		case name == resource.Exists, field.Equal(git, p.entry.Declared.Get(name)) && !p.Reverted[name]:
		case oneOf(field, p.entry.Offered[name], git):
			p.accept(name, git)
		case wasMerged && field.Equal(p.Live.Fields.Get(name), merged): // a later commit has moved on
			p.accept(name, merged)
		}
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

func (p *planner) accept(name string, v resource.Value) {
	p.happened(Accepted, "", Change{name, p.entry.Declared.Get(name), v})
	p.entry.Declared.Put(name, v)
	p.entry.Echoed.Put(name, v)
	delete(p.entry.Offered, name)
	delete(p.entry.Merged, name)
	delete(p.entry.Rejected, name)
	p.adopted(name)
}

// agree records that Git and the cluster are at one on a field.
func (p *planner) agree(name string, declared, echoed resource.Value) {
	p.entry.Declared.Put(name, declared)
	p.entry.Echoed.Put(name, echoed)
	p.adopted(name)
	p.forgetDrift(name)
}

func (p *planner) adopted(name string) {
	p.entry.Unadopted = slices.DeleteFunc(p.entry.Unadopted, func(n string) bool { return n == name })
}

func (p *planner) diff(field *resource.Field, wanted resource.Value) Diff {
	d := Diff{Field: field.Name, Git: wanted, Live: p.Live.Fields.Get(field.Name)}
	before, after := p.Live.InEffect(field.Name), wanted
	if !d.Git.IsSet || !d.Live.IsSet {
		d.Inherited = p.Live.Inherited.Get(field.Name)
	}
	if !after.IsSet {
		after = d.Inherited
	}
	d.Discards = field.Discards != nil && !field.Equal(before, after) && field.Discards(before, after) && p.discardsUnder(field.DiscardsUnder)
	d.Discards = d.Discards || !wanted.IsSet && d.Live.IsSet && p.takesFillersAlong(field)
	return d
}

// discardsUnder reports whether the condition on a field's danger holds, or may, once Git has its way.
func (p *planner) discardsUnder(c *resource.Condition) bool {
	if c == nil {
		return true
	}
	value, _ := p.wanted(c.Field)
	now := p.Live.InEffect(c.Field)
	return value.Text == c.Is || now.Text == c.Is || !value.IsSet && !now.IsSet
}

// frozen leaves a field that cannot be read exactly as the record has it.
func (p *planner) frozen(field *resource.Field, reason string) {
	name, short := field.Name, resource.ShortName(field.Name)
	git := p.Definition.Fields.Get(name)
	_, unsettled := p.entry.Intent[name]
	unadopted := slices.Contains(p.entry.Unadopted, name)
	switch {
	case !unsettled && field.Equal(git, p.entry.Declared.Get(name)), p.entry.Standing == Followed:
	case field.Intrinsic:
		p.step.Diffs = append(p.step.Diffs, Diff{Field: name, Git: git, Live: p.entry.Echoed.Get(name)})
		p.report(Pending, name, "%s: %s", short, reason)
	case unadopted:
		p.agree(name, git, resource.Value{})
	default:
		p.report(Blocked, name, "%s cannot be compared, so Git's change to it is not applied: %s", short, reason)
	}
}

// adoptField plans a declared field whose own value is from before adoption, and is not Git's.
func (p *planner) adoptField(field *resource.Field, diff Diff) {
	switch {
	case p.neverReported(field), field.Akin != nil && field.Akin(diff.Git, diff.Live):
		p.agree(field.Name, diff.Git, diff.Live)
		p.warnIfNotInEffect(field, p.Live)
	case field.Equal(p.Live.InEffect(field.Name), diff.Git):
		if p.impossible(field, diff) != "" {
			p.agree(field.Name, diff.Git, diff.Live)
		} else {
			p.write(diff, ByAdoption) // pin it, so that a change of default cannot move it
		}
	case p.mayAdopt():
		p.write(diff, ByAdoption)
	default:
		p.block(diff, "It exists already and differs from its definition. Make the definition match, or add adopt: true to apply Git's values.")
	}
}

func (p *planner) neverReported(field *resource.Field) bool {
	return field.Inherits && !p.Live.InEffect(field.Name).IsSet
}

// followField plans a difference on a resource that is never written to.
func (p *planner) followField(field *resource.Field, diff Diff) {
	if diff.Git.IsSet && (p.neverReported(field) || field.Equal(p.Live.InEffect(field.Name), diff.Git)) {
		p.agree(field.Name, p.Definition.Fields.Get(field.Name), diff.Live)
		return
	}
	p.sight(diff)
	p.leave(diff)
}

func (p *planner) warnIfNotInEffect(field *resource.Field, live resource.Live) {
	git, inEffect := p.Definition.Fields.Get(field.Name), live.InEffect(field.Name)
	if !git.IsSet || field.Equal(git, inEffect) {
		return
	}
	text := p.Key.String() + ": Git says " + resource.ShortName(field.Name) + " is " + field.Human(git)
	if inEffect.IsSet {
		text += ", but the broker made it " + field.Human(inEffect) + ". Declare that value, or leave it: it is not sent again."
	} else {
		text += ", but the broker does not report it, so it may have no effect. It is not sent again."
	}
	p.step.Warnings = append(p.step.Warnings, Note{Field: field.Name, Text: text})
}

// compareID notices a resource that was deleted and recreated by hand.
func (p *planner) compareID() {
	e, id := p.entry, p.Live.ID
	if id == "" || id == e.ID {
		return
	}
	if e.ID != "" {
		p.report(InSync, "", "It was deleted and recreated outside Git, so what it held before is gone.")
		if e.Successor != id {
			p.happened(SawRecreated, "", Change{"id", resource.Of(e.ID), resource.Of(id)})
		}
	}
	if e.ID == "" || len(p.step.Diffs) == 0 {
		e.ID, e.Successor = id, ""
	} else {
		e.Successor = id
	}
}

func oneOf(field *resource.Field, values []resource.Value, v resource.Value) bool {
	return slices.ContainsFunc(values, func(other resource.Value) bool { return field.Equal(other, v) })
}
