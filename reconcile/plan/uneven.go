package plan

import "topicsync/reconcile/resource"

// This file plans the fields that a cluster takes on one server at a time.

// uneven plans a field on which the servers differ. That is never drift, since
// there is no one value to propose, and someone may be halfway through a change.
func (p *planner) uneven(field *resource.Field, how string) {
	name, git := field.Name, p.Definition.Fields.Get(field.Name)
	diff := p.diff(field, git)
	earlier, unsettled := p.entry.Intent[name]
	_, drifted := p.entry.Drift[name]
	switch {
	case p.entry.Standing == Followed:
		p.report(Unmanaged, name, "%s: %s.", resource.ShortName(name), how)
	case unsettled:
		p.resend(diff, earlier)
	case !field.Equal(git, p.entry.Declared.Get(name)) && !drifted:
		p.write(diff, ByCommit)
	case p.Restore:
		p.write(diff, ByCommand)
	default:
		p.block(diff, "%s is not the same everywhere: %s. Finish or undo that change, or give Git's value to all with: topicsync sync --restore %s",
			resource.ShortName(name), how, p.Name)
	}
}

// holdAbandoned reports a write that the provider gave up on, and whether it still stands.
func (p *planner) holdAbandoned(field *resource.Field) bool {
	w, git := p.entry.Intent[field.Name], p.Definition.Fields.Get(field.Name)
	live := p.Live.Fields.Get(field.Name)
	if w.Abandoned == "" || p.Restore || !field.Equal(git, w.latest()) || field.Equal(git, live) {
		return false
	}
	if !git.IsSet && !field.Equal(w.From, live) {
		return false // a reset is never half made, so this is a hand's value
	}
	p.step.Diffs = append(p.step.Diffs, Diff{Field: field.Name, Git: git, Live: w.From, Outcome: Block})
	p.reportAbandoned(field.Name, w.Abandoned)
	return true
}

// abandon keeps a write in the intent, since some of it may have been made.
func (p *planner) abandon(name, reason string) {
	w := p.entry.Intent[name]
	w.Abandoned = reason
	p.entry.Intent[name] = w
	p.reportAbandoned(name, reason)
}

func (p *planner) reportAbandoned(name, reason string) {
	p.report(Failed, name, "The change did not finish: %s. It is not tried again until Git has another value, or you run: topicsync sync --restore %s", reason, p.Name)
}
