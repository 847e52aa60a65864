package reconcile

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"topicsync/provider"
	"topicsync/reconcile/internal/blocked"
	"topicsync/reconcile/internal/lease"
	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file turns a pass's result into its part of the report.

func (p *pass) addTo(report *Report, r result) {
	if p.lease.Waiting() && p.opts.WaitForLease {
		r.err = lease.ErrContended
	}
	if r.stock == nil {
		r.stock = &stock{defined: p.sorted.with(p.inScope, p.set, p.record)}
	}
	report.Problems = append(report.Problems, p.problems(r)...)
	report.Interrupted = report.Interrupted || p.interrupted(r)
	report.Clusters, report.Released = append(report.Clusters, p.summary(r)), append(report.Released, r.released...)
	for _, e := range r.stock.endpoints {
		if e.Name != "" {
			report.Endpoints = append(report.Endpoints, EndpointReport{Cluster: p.Name, Name: e.Name, ID: e.ID, Error: textOf(e.Err)})
		}
	}
	report.Teams, report.seen[p.Name] = append(report.Teams, p.teamReports()...), p.seen
	for _, t := range p.set.Teams() {
		report.folders[t.Path] = t.Name
	}
	report.Holds = append(report.Holds, heldOn(p.Name, p.holds())...)
	first := len(report.Resources)
	report.Resources = p.appendResources(report.Resources, r)
	noteRenames(report.Resources[first:])
	p.noteHealth(&report.Clusters[len(report.Clusters)-1], report.Resources[first:], r.stock)
	for i := first; i < len(report.Resources) && p.sync && len(r.planned) > 0; i++ {
		res := &report.Resources[i]
		res.undone = r.planned[res.Key] != nil && p.leftUndone(r.planned[res.Key])
	}
}

// leftUndone reports whether a resource's writes were never sent, its adoption or release was never saved, or it waits for something.
func (p *pass) leftUndone(s *review.Planned) bool {
	if s.Step.Action == plan.Adopt || s.Step.Action == plan.Release {
		return !p.lease.Writing() || p.lease.Lost() || len(s.Step.Set) > 0 && s.Held == ""
	}
	return len(s.Step.Set) > 0 && s.Step.Status != plan.Drifted || s.Step.Action == plan.None && s.Step.Status == plan.Pending
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func (p *pass) summary(r result) ClusterReport {
	summary := ClusterReport{
		Name: p.Name, ID: r.stock.ClusterID, Error: textOf(r.err), LastChange: p.record.Saved().Changed, LastCommit: p.record.Saved().Commit,
		Discovered: len(r.found.Definitions), Discovery: shownReview(p.record.Discovery),
		Internal: r.found.Internal, deferred: p.lease.Waiting() || errors.Is(r.err, lease.ErrContended),
	}
	if p.distrust != nil {
		summary.distrust = p.distrusted()
	}
	if r.err == nil && len(r.stock.endpoints) > 0 {
		summary.Error = textOf(r.stock.endpoints[0].Err)
	}
	return summary
}

func (p *pass) interrupted(r result) bool {
	passing := func(err error) bool { return err != nil && !isHalt(err) }
	for _, s := range r.planned {
		if s.Unfinished {
			return true
		}
	}
	return passing(r.err) || len(p.reviews.Failures()) > 0 || slices.ContainsFunc(r.stock.endpoints, func(e provider.Listed) bool { return passing(e.Err) })
}

func (p *pass) problems(r result) []resource.Problem {
	problems := r.found.problems
	add := func(severity resource.Severity, format string, args ...any) {
		problems = append(problems, p.problem(severity, format, args...))
	}
	for _, file := range p.damage {
		add(resource.Warning, "%s on branch %s is damaged, so what it recorded counts as lost and is rebuilt. Nothing is deleted.", file, p.store.Branch)
	}
	if p.reviews.Waiting > 0 {
		add(resource.Warning, "A person has edited the discovery, so it is left as it is. %d more will be offered once it is merged or closed.", p.reviews.Waiting)
	}
	for _, err := range p.reviews.Unasked {
		add(resource.Warning, "%v", err)
	}
	if p.lease.Waiting() && !p.opts.WaitForLease {
		add(resource.Warning, "Another controller holds the lease, so this pass wrote nothing.")
	}
	for _, err := range append(p.reviews.Failures(), r.err) {
		if err != nil {
			add(resource.Error, "%v", err)
		}
	}
	for _, e := range r.stock.endpoints {
		if e.Err != nil && !errors.Is(r.err, e.Err) {
			add(resource.Error, "%s", strings.TrimPrefix(e.Name+": "+e.Err.Error(), ": "))
		}
	}
	if r.planned != nil && p.proposed == nil {
		problems = append(problems, p.excludedPrincipals()...)
	}
	for key, s := range r.planned {
		if problems = append(problems, s.Problems...); r.focus != nil && !r.focus[key] {
			continue
		}
		problems = append(problems, p.keepsAccess(s)...)
		if s.Removal.Hold != "" && s.Removal.Hold == p.emptyPath() && s.Step.Status == plan.Blocked {
			add(resource.Error, "%s", s.Removal.Hold)
		}
		for _, warning := range s.Step.Warnings {
			line := cmp.Or(s.Definition.Lines[warning.Field], s.Definition.Line)
			problems = append(problems, resource.Problem{Severity: resource.Warning, Cluster: p.Name, File: s.Definition.File, Line: line, Message: warning.Text})
		}
	}
	return problems
}

// appendResources reports, in order, what is defined and the others.
func (p *pass) appendResources(all []Resource, r result) []Resource {
	others := p.otherKeys(r)
	all = slices.Grow(all, len(r.stock.defined)+len(others))
	add := func(key resource.Key, d *defined) {
		if r.focus == nil || r.focus[key] {
			all = append(all, p.resource(r, key, d))
		}
	}
	for i := range r.stock.defined {
		d := &r.stock.defined[i]
		for ; len(others) > 0 && others[0].Compare(d.Key) < 0; others = others[1:] {
			add(others[0], nil)
		}
		add(d.Key, d)
	}
	for _, key := range others {
		add(key, nil)
	}
	return all
}

// otherKeys lists what has an invalid definition, and what has none but is recorded, or was until this pass.
func (p *pass) otherKeys(r result) (keys []resource.Key) {
	for key := range p.set.Invalid {
		if p.inScope(key) {
			keys = append(keys, key)
		}
	}
	if !r.stock.onlyDefinedRecorded {
		keys = append(keys, p.record.All().Select(func(key resource.Key, item record.Item) bool { return item.Entry != nil && p.definition(key) == nil })...)
	}
	for key, s := range r.planned {
		if s.Definition == nil && (s.Step.Action != plan.None || len(s.Step.Events) > 0) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, resource.Key.Compare)
	return slices.Compact(keys)
}

var noDiffs = []plan.Diff{}

// resource reports one resource. d is nil if it has no definition.
func (p *pass) resource(r result, key resource.Key, d *defined) Resource {
	res := Resource{Cluster: p.Name, Key: key, Action: plan.None, Fields: noDiffs}
	if d != nil {
		res.Team, res.File, res.Line = d.Team, d.File, d.Line
	} else {
		res.Team = p.teamOf(key)
	}
	s, planned := r.planned[key]
	if d != nil && d.quiet != "" && !planned && d.item.Proposal == nil && d.item.Reverted == nil {
		res.Status = d.quiet
		describeEntry(&res, d.item.Entry)
		return res
	}
	item := p.record.Get(key)
	problem, invalid := p.set.Invalid[key]
	switch stopped := cmp.Or(r.stock.stopped(key), r.err); {
	case planned:
		p.describeOutcome(&res, s)
	case d != nil && d.quiet != "":
		res.Status = d.quiet
	case invalid:
		res.Status, res.File, res.Line, res.Message = plan.Blocked, problem.File, problem.Line, problem.Message
	case isHalt(stopped):
		res.Status, res.Message = plan.Blocked, "The cluster has halted."
		if brokers := r.stock.endpoints; r.err == nil && !errors.Is(stopped, brokers[0].Err) {
			res.Message = "The registry or Connect cluster that holds it has halted."
		}
	case stopped != nil:
		res.Status, res.Message = plan.Failed, "It was not read."
	default:
		res.Status, res.File = plan.Blocked, p.brokenPlace(key, item.Entry)
		res.Message = "It is left as it is until the error in " + res.File + " is fixed."
	}
	if invalid && !planned {
		res.Help = blocked.Invalid
	} else if res.Status == plan.Blocked {
		res.Help = blocked.Entry(res.Message)
	}
	if res.Review = shownReview(item.Proposal); res.Review == nil {
		res.Review = shownReview(item.Reverted)
	}
	if item.Entry != nil {
		describeEntry(&res, item.Entry)
	}
	return res
}

func (p *pass) describeOutcome(res *Resource, s *review.Planned) {
	res.Status, res.Action, res.Held = s.Step.Status, s.Step.Action, s.Held
	if p.lease.Writing() && !p.lease.Lost() && len(s.Step.Set) == 0 {
		res.Status = s.Step.Eventually
	}
	if len(s.Step.Diffs) > 0 {
		res.Fields = shownDiffs(s)
	}
	if s.Definition == nil {
		res.File = s.Entry.File
	}
	var notes []string
	for _, note := range s.Step.Notes {
		notes = append(notes, note.Text)
		if s.Definition != nil && len(notes) == 1 && s.Definition.Lines[note.Field] > 0 && res.Status != plan.InSync {
			res.Line = s.Definition.Lines[note.Field] // where the trouble is
		}
	}
	if note := p.reviews.Notes[s.Key]; note != "" {
		notes = append(notes, note)
	}
	res.Message, res.Consequences, res.Impact, res.awaitsReaders = strings.Join(notes, " "), s.Consequences, s.Impact, s.AwaitsReaders
}

// shownDiffs adds to each text that differs how it does, and to each hand change whether it can discard data.
func shownDiffs(s *review.Planned) []plan.Diff {
	for i, d := range s.Step.Diffs {
		if d.Outcome == plan.Drift && resource.KindNamed(s.Kind).Field(d.Field).Discards != nil {
			s.Step.Diffs[i].HandDiscards = s.Risks(resource.Values{d.Field: d.Live})[d.Field].Making
		}
		if live := s.Live.Texts[d.Live.Text]; live != "" && s.Definition != nil && s.Definition.Texts[d.Git.Text] != "" {
			s.Step.Diffs[i].Patch = string(diff.Diff("live", []byte(resource.LaidOut(live, "  ")), "git", []byte(resource.LaidOut(s.Definition.Texts[d.Git.Text], "  "))))
		}
	}
	if s.Kind != resource.Credential.Name {
		return s.Step.Diffs
	}
	shown := slices.Clone(s.Step.Diffs)
	for i, d := range shown {
		shown[i].Live = resource.Credential.Field(d.Field).Shown(d.Live)
	}
	return shown
}

func describeEntry(res *Resource, e *plan.Entry) {
	if len(e.Drift) == 0 && e.Echoed.Equal(e.Declared) {
		return
	}
	for name, text := range e.Echoed {
		if _, declared := e.Declared[name]; declared || slices.ContainsFunc(res.Fields, func(d plan.Diff) bool { return d.Field == name }) {
			continue
		}
		if res.Undeclared == nil {
			res.Undeclared = resource.Fields{}
		}
		res.Undeclared[name] = text
	}
	for _, seen := range e.Drift {
		if res.DriftSince.IsZero() || seen.Since.Before(res.DriftSince) {
			res.DriftSince = seen.Since
		}
	}
}

func shownReview(r *record.Review) *Review {
	if r == nil || r.Head == "" || r.State == record.Withdrawing || r.State == record.Merged {
		return nil
	}
	return &Review{Branch: r.Branch, URL: r.URL, Number: r.Number}
}

// noteRenames explains a file in which one name has taken another's place.
func noteRenames(resources []Resource) {
	left := map[[2]string]string{}
	for _, res := range resources {
		if res.Action == plan.Release || res.Action == plan.Delete {
			left[[2]string{res.File, res.Kind}] = res.Name
		}
	}
	for i := 0; i < len(resources) && len(left) > 0; i++ {
		res := &resources[i]
		if old, ok := left[[2]string{res.File, res.Kind}]; ok && res.Action == plan.Create {
			res.Message = strings.TrimSpace(res.Message + " " + res.Kind + "s cannot be renamed: this is a new, empty one, and nothing moves over from " + old + ".")
		}
	}
}
