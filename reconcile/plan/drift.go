package plan

import (
	"slices"
	"time"

	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/resource"
)

// A field restored this often in this long is being written by something else.
const (
	maxRestores   = 3
	restoreWindow = time.Hour
)

// drifted plans a field that only the cluster changed.
func (p *planner) drifted(diff Diff) {
	p.sight(diff)
	switch cause := p.restoreCause(diff.Field, diff.Live); {
	case cause == "":
		p.leave(diff)
	case !p.blockIfLooping(diff, cause):
		p.write(diff, cause)
	}
}

// restoreCause says who wants a drifted value put back, or "" if nobody does.
func (p *planner) restoreCause(name string, live resource.Value) Cause {
	rejected, isRejected := p.entry.Rejected[name]
	if isRejected && !p.kind.Field(name).Equal(rejected, live) {
		delete(p.entry.Rejected, name) // a close speaks only of the value that it showed
		isRejected = false
	}
	switch {
	case p.entry.Standing == Followed:
		return ""
	case p.Restore:
		return ByCommand
	case p.OnDrift() == resource.Revert && !slices.Contains(p.entry.Unadopted, name): // else it changed before it was ours
		return ByRevert
	case isRejected:
		return ByRejection
	}
	return ""
}

// sight records a value that was set outside Git, the first time that it is seen.
func (p *planner) sight(diff Diff) {
	if seen, ok := p.entry.Drift[diff.Field]; !ok || !p.kind.Field(diff.Field).Equal(seen.Value, diff.Live) {
		p.entry.Drift[diff.Field] = Sighting{Value: diff.Live, Since: p.Now}
		from := p.entry.Echoed.Get(diff.Field)
		if diff.Field == resource.Exists {
			from = resource.Present
		}
		p.happened(SawDrift, "", Change{diff.Field, from, diff.Live})
	}
}

func (p *planner) forgetDrift(name string) {
	delete(p.entry.Drift, name)
	delete(p.entry.Rejected, name)
}

// leave reports drift and writes nothing.
func (p *planner) leave(diff Diff) {
	diff.Outcome = Drift
	p.step.Diffs = append(p.step.Diffs, diff)
	p.raise(Drifted)
}

func (p *planner) blockIfLooping(diff Diff, cause Cause) bool {
	if !cause.unattended() || len(p.recentRestores(diff.Field)) < maxRestores {
		return false
	}
	what := resource.ShortName(diff.Field)
	if diff.Field == resource.Exists {
		what = "It"
	}
	p.block(diff, "%s was restored three times within an hour, so something else keeps changing it. Stop that, or list the field in ignoreFields; then run: topicsync sync --restore %s", what, inert.Word(p.Name))
	return true
}

func (s *situation) recentRestores(name string) []time.Time {
	return slices.DeleteFunc(slices.Clone(s.entry.Restores[name]), func(t time.Time) bool {
		return s.Now.Sub(t) >= restoreWindow
	})
}
