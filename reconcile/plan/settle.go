package plan

import (
	"maps"
	"slices"
	"strings"

	"topicsync/provider"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/resource"
)

// Settle returns the step as it stands once its writes have been tried. Only
// those that were read back or refused leave the intent.
func Settle(in Input, step Step, result provider.Result) Step {
	p := planner{situation: newSituation(in), step: step}
	p.entry = step.Entry.Clone()
	p.step.Status, p.step.Set, p.step.Events = step.Eventually, nil, nil
	p.step.Notes = slices.Clone(step.Notes)

	result.After.Found = result.After.Found || p.kind.Notional
	result.After = p.withoutImplied(result.After, step.Entry)
	names := step.Set.Names()
	_, whole := step.Set[resource.Exists]
	if whole {
		names = []string{resource.Exists}
	}
	if p.kind.Piecemeal && step.Set[resource.Exists] == resource.Present && result.Created() {
		names, whole = p.settleBareCreation(result.After), false
	}
	refused := resource.Values{}
	var reason string
	for _, name := range names {
		if text, ok := result.Refused[name]; ok {
			refused[name], reason = step.Set[name], text
			p.report(Failed, name, "The broker refused: %s", text)
		} else {
			p.settleWrite(name, step.Set[name], result)
		}
	}
	if len(refused) > 0 {
		if whole {
			refused = step.Set
		}
		p.withdraw(refused, reason)
	}
	p.finishStripping()
	p.noteGrants()
	if p.entry != nil && p.entry.Successor != "" && p.step.Status == InSync {
		p.entry.ID, p.entry.Successor = p.entry.Successor, ""
	}
	p.step.Entry = p.finishedEntry()
	p.step.Eventually = p.step.Status
	return p.step
}

// settleBareCreation lands a creation, and returns the fields that did not come with it.
func (p *planner) settleBareCreation(after resource.Live) []string {
	p.landCreation(after)
	p.Live = after
	return slices.Sorted(maps.Keys(p.entry.Intent))
}

func (p *planner) settleWrite(name string, sent resource.Value, result provider.Result) {
	after := result.After
	failure, failed := result.Failed[name]
	progress, running := result.Running[name]
	switch {
	case result.Abandoned[name] != "":
		p.abandon(name, result.Abandoned[name])
	case failed:
		p.report(Failed, name, "The write did not finish, and the next pass takes it up: %s", failure)
	case running:
		p.report(Pending, name, "%s: %s", resource.ShortName(name), progress)
	case name == resource.Exists && sent == resource.Absent, name != resource.Exists && !p.Live.Found:
		p.land(name, sent, resource.Live{})
	case !after.Found || after.Unreadable != "":
		p.report(Failed, name, "The write could not be read back, and the next pass takes it up. %s", after.Unreadable)
	case name == resource.Exists:
		p.landCreation(after)
		for _, field := range p.fieldNames() {
			p.warnOfEcho(field, after)
		}
	case after.ID != p.Live.ID:
		p.report(Failed, name, "It was recreated while it was being written to, and the next pass takes that up.")
	default:
		p.land(name, sent, after)
		p.warnOfEcho(name, after)
	}
}

func (p *planner) warnOfEcho(name string, after resource.Live) {
	if p.Definition != nil && p.tracks(name) && after.Frozen[name] == "" {
		p.warnIfNotInEffect(p.kind.Field(name), after)
	}
}

// withdraw takes refused writes out of the intent. What an earlier pass
// announced stays, since that may have reached the broker.
func (p *planner) withdraw(refused resource.Values, reason string) {
	refusal := &Refusal{Set: refused, Reason: reason, Git: p.gitFields(), Final: p.Retry}
	if held := p.entry.Refusal; held != nil { // if these replaced those, the two would take turns for ever
		refusal.Set, refusal.Final = maps.Clone(held.Set), held.Final
		maps.Copy(refusal.Set, refused)
		if refusal.Reason = held.Reason; !strings.Contains(held.Reason, reason) {
			refusal.Reason += "; and: " + reason
		}
	}
	p.entry.Refusal = refusal
	_, whole := refused[resource.Exists]
	for _, name := range slices.Collect(maps.Keys(p.entry.Intent)) {
		if _, ok := refused[name]; !ok && !whole {
			continue
		}
		if delete(p.entry.Intent, name); p.Entry == nil {
			continue
		}
		if earlier, ok := p.Entry.Intent[name]; ok {
			p.entry.Intent[name] = earlier
		}
	}
}

// abandon keeps a write in the intent, since some of it may have been made.
func (p *planner) abandon(name, reason string) {
	w := p.entry.Intent[name]
	w.Abandoned = reason
	p.entry.Intent[name] = w
	p.reportAbandoned(name, reason)
}

func (p *planner) reportAbandoned(name, reason string) {
	p.report(Failed, name, "The change did not finish: %s. It is not tried again until Git has another value, or you run: topicsync sync --restore %s", reason, inert.Word(p.Name))
}
