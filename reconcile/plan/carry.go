package plan

import (
	"maps"
	"slices"

	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/resource"
)

// This file takes a recorded resource through the rule, and carries out each verdict.

func (p *planner) compare() {
	// Accepting rests on Git alone, so it comes first: the resource may be gone, or the field ignored.
	for _, name := range slices.Sorted(maps.Keys(p.entry.Offered)) {
		// Our own write is recorded before the merge is, or it would undo that.
		if _, sent := p.entry.Intent[name]; sent && name != resource.Exists && p.Live.Found && p.tracks(name) {
			p.catchUp(p.kind.Field(name))
		}
		if f := p.gather(p.kind.Field(name)); name != resource.Exists && decide(f.fieldState) == accept {
			p.accept(f)
		}
	}
	p.releaseKept()
	if !p.Live.Found {
		p.missing()
		return
	}
	p.forgetDrift(resource.Exists)
	p.adopted(resource.Exists)
	for _, name := range p.fieldNames() {
		if field := p.kind.Field(name); p.tracks(name) {
			p.catchUp(field)
			p.carryOut(p.gather(field))
		} else {
			p.recordAgreement(name, resource.Value{}, resource.Value{})
			delete(p.entry.Intent, name)
		}
	}
	p.entry.Ignored = p.unseen(false)
	p.compareID()
}

func (p *planner) carryOut(f gathered) {
	switch name := f.field.Name; decide(f.fieldState) {
	case accept:
		p.accept(f)
		p.carryOut(p.gather(f.field))
	case hold:
		p.hold(f)
	case agree:
		if p.recordAgreement(name, f.git, f.live); p.entry.Standing != Followed {
			p.warnIfNotInEffect(f.field, p.Live)
		}
	case keep:
		p.recordAgreement(name, f.git, f.echoed)
		p.warnIfNotInEffect(f.field, p.Live)
	case takeOver:
		p.takeOver(f.field, p.diff(f.field, f.target))
	case write:
		if f.owed != nil {
			p.resend(p.diff(f.field, f.target), *f.owed)
			return
		}
		p.forgetDrift(name)
		p.write(p.diff(f.field, f.target), ByCommit)
	case drift:
		p.drifted(p.diff(f.field, f.target))
	case conflict:
		// The hand's value goes into the record, and so into Git, before it is overwritten.
		diff := p.diff(f.field, f.target)
		p.sight(diff)
		p.write(diff, ByConflict)
	}
}

// accept moves the last agreement forward, whatever the cluster shows now. So a merge writes nothing.
func (p *planner) accept(f gathered) {
	name := f.field.Name
	v, _ := p.offerTaken(f.field)
	p.happened(Accepted, "", Change{name, p.entry.Declared.Get(name), v})
	p.entry.Declared.Put(name, v)
	p.entry.Echoed.Put(name, v)
	delete(p.entry.Offered, name)
	delete(p.entry.Merged, name)
	delete(p.entry.Rejected, name)
	p.releaseCompanion(name)
	if p.adopted(name); p.OnDrift() == resource.Revert && !f.field.Equal(f.live, v) {
		p.entry.Unadopted = append(p.entry.Unadopted, name) // or the policy would apply what the merge must not
	}
}

// hold leaves the field as the record has it, and says why where someone is waiting for it.
func (p *planner) hold(f gathered) {
	name, short := f.field.Name, resource.ShortName(f.field.Name)
	w, announced := p.entry.Intent[name]
	switch followed := p.entry.Standing == Followed; {
	case f.obstacle == unreadSection: // reportUnread speaks for the whole section
	case f.obstacle == abandonedWrite:
		p.step.Diffs = append(p.step.Diffs, Diff{Field: name, Git: f.git, Live: w.From, Outcome: Block})
		p.reportAbandoned(name, w.Abandoned)
	case f.obstacle == unevenServers && followed:
		p.report(Unmanaged, name, "%s: %s.", short, p.Live.Uneven[name])
	case f.obstacle == unevenServers:
		p.block(p.diff(f.field, f.git), "%s is not the same everywhere: %s. Finish or undo that change, or give Git's value to all with: topicsync sync --restore %s",
			short, p.Live.Uneven[name], inert.Word(p.Name))
	case followed || !announced && !f.gitMoved:
	case f.field.Intrinsic: // frozen for a while, as during a move
		p.step.Diffs = append(p.step.Diffs, Diff{Field: name, Git: f.git, Live: p.entry.Echoed.Get(name)})
		p.report(Pending, name, "%s: %s", short, p.Live.Frozen[name])
	case slices.Contains(p.entry.Unadopted, name): // it may never be readable, and must not stop the adoption for ever
		p.recordAgreement(name, f.git, resource.Value{})
	default:
		p.report(Blocked, name, "%s cannot be compared, so Git's change to it is not applied: %s", short, p.Live.Frozen[name])
	}
}

// takeOver plans a declared field whose own value is from before adoption, and is not Git's.
func (p *planner) takeOver(field *resource.Field, diff Diff) {
	switch inherits := field.Equal(p.Live.InEffect(field.Name), diff.Git); {
	case inherits && p.impossible(field, diff) != "":
		p.recordAgreement(field.Name, diff.Git, diff.Live)
	case inherits, p.mayAdopt(): // what it only inherits is pinned, so that a change of default cannot move it
		p.write(diff, ByAdoption)
	case field.Opaque && p.Live.Unmatched == "":
		p.report(Pending, field.Name, "A plan of unmerged definitions reads no password, so it is not compared yet.")
	case field.Opaque:
		p.block(diff, "It exists already, and %s, or add adopt: true to have its password set from secretsDir.", p.Live.Unmatched)
	default:
		p.block(diff, "It exists already and differs from its definition. Make the definition match, or add adopt: true to apply Git's values.")
	}
}

// recordAgreement notes that Git and the cluster are at one on a field.
func (p *planner) recordAgreement(name string, declared, echoed resource.Value) {
	p.entry.Declared.Put(name, declared)
	p.entry.Echoed.Put(name, echoed)
	p.adopted(name)
	p.forgetDrift(name)
}

func (p *planner) adopted(name string) {
	p.entry.Unadopted = slices.DeleteFunc(p.entry.Unadopted, func(n string) bool { return n == name })
}

func (p *planner) warnIfNotInEffect(field *resource.Field, live resource.Live) {
	git, inEffect := p.Definition.Fields.Get(field.Name), live.InEffect(field.Name)
	if !git.IsSet || field.IsEchoed() || live.Matches[field.Name] || field.Equal(git, inEffect) {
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
