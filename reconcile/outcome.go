package reconcile

import (
	"errors"
	"slices"
	"strings"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/internal/review"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// addTo puts a finished pass into the report.
func (p *pass) addTo(report *Report) {
	if p.waiting && p.opts.WaitForLease {
		p.err = errContended
	} else if p.waiting {
		p.problem(resource.Warning, "Another controller holds the lease, so this pass wrote nothing.")
	}
	summary := ClusterReport{Name: p.Name, ID: p.inventory.ClusterID, Discovered: len(p.found.Definitions)}
	summary.fileError, summary.deferred = p.fileError(), p.waiting || errors.Is(p.err, errContended)
	if p.err != nil {
		summary.Error = p.err.Error()
		p.problem(resource.Error, "%v", p.err)
	}
	if p.record == nil {
		p.record = &record.Record{}
	} else {
		summary.LastChange, summary.LastCommit = p.record.Saved().Changed, p.record.Saved().Commit
		summary.Discovery = shownReview(p.record.Discovery)
		for _, err := range p.desk.Failures() {
			p.problem(resource.Error, "%v", err)
			report.Interrupted = true
		}
	}
	report.Interrupted = report.Interrupted || p.unfinished || p.err != nil && !p.halted()

	first := len(report.Resources)
	report.Resources = p.appendResources(report.Resources)
	p.noteRenames(report.Resources[first:])
	report.Problems = append(report.Problems, p.problems...)
	report.Clusters = append(report.Clusters, summary)
}

// fileError says why the commit cannot count as applied to this cluster, whatever its resources do.
func (p *pass) fileError() string {
	if p.proposed != "" {
		return "" // a preview answers only for its own changes
	}
	if p.distrust != nil {
		return p.distrusted()
	}
	for _, problem := range p.source.problems(p.catalog) {
		if problem.Severity == resource.Error && p.concerns(problem) {
			return problem.String()
		}
	}
	return ""
}

func (p *pass) halted() bool { return errors.As(p.err, new(halt)) }

// appendResources reports, in order, the members and the others that are in focus.
func (p *pass) appendResources(all []Resource) []Resource {
	others := p.otherKeys()
	all = slices.Grow(all, len(p.members)+len(others))
	add := func(key resource.Key, m *member) {
		if p.focus == nil || p.focus[key] {
			all = append(all, p.resource(key, m))
		}
	}
	for i := range p.members {
		m := &p.members[i]
		for ; len(others) > 0 && others[0].Compare(m.Key) < 0; others = others[1:] {
			add(others[0], nil)
		}
		add(m.Key, m)
	}
	for _, key := range others {
		add(key, nil)
	}
	return all
}

// otherKeys lists what has an invalid definition, and what has none but is recorded, or was until this pass.
func (p *pass) otherKeys() (keys []resource.Key) {
	for key := range p.set.Invalid {
		if p.inScope(key) {
			keys = append(keys, key)
		}
	}
	if !p.onlyMembersRecorded {
		keys = append(keys, p.record.All().Select(func(key resource.Key, item record.Item) bool { return item.Entry != nil && p.definition(key) == nil })...)
	}
	for key, s := range p.outcomes {
		if s.Definition == nil && (s.Step.Action != plan.None || len(s.Step.Events) > 0) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, resource.Key.Compare)
	return slices.Compact(keys)
}

var noDiffs = []plan.Diff{}

// resource reports one resource. m is nil if it is no member.
func (p *pass) resource(key resource.Key, m *member) Resource {
	res := Resource{Cluster: p.Name, Key: key, Action: plan.None, Fields: noDiffs}
	if m != nil {
		res.File, res.Line = m.File, m.Line
	}
	if m != nil && m.quiet != "" && m.item.Proposal == nil && m.item.Reverted == nil {
		res.Status = m.quiet
		describeEntry(&res, m.item.Entry)
		return res
	}
	item := p.record.Get(key)
	s, planned := p.outcomes[key]
	problem, invalid := p.set.Invalid[key]
	switch {
	case planned:
		p.describeOutcome(&res, s)
	case m != nil && m.quiet != "":
		res.Status = m.quiet
	case invalid:
		res.Status, res.File, res.Line, res.Message = plan.Blocked, problem.File, problem.Line, problem.Message
	case p.halted():
		res.Status, res.Message = plan.Blocked, "The cluster has halted."
	case p.err != nil:
		res.Status, res.Message = plan.Failed, "It was not read."
	default:
		res.Status, res.File = plan.Blocked, p.brokenPlace(key, item.Entry)
		res.Message = "It is left as it is until the error in " + res.File + " is fixed."
	}
	if res.Review = shownReview(item.Proposal); res.Review == nil {
		res.Review = shownReview(item.Reverted)
	}
	if item.Entry != nil {
		describeEntry(&res, item.Entry)
	}
	return res
}

func (p *pass) describeOutcome(res *Resource, s *review.Subject) {
	res.Status, res.Action = s.Step.Status, s.Step.Action
	if p.write && p.lease.lost == nil && len(s.Step.Set) == 0 {
		res.Status = s.Step.Eventually
	}
	if len(s.Step.Diffs) > 0 {
		res.Fields = s.Step.Diffs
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
	if note := p.desk.Notes[s.Key]; note != "" {
		notes = append(notes, note)
	}
	res.Message = strings.Join(notes, " ")
	if s.Removal.Hold != "" && s.Removal.Hold == p.emptyPath() && res.Status == plan.Blocked {
		p.problem(resource.Error, "%s", s.Removal.Hold)
	}
	for _, warning := range s.Step.Warnings {
		line, ok := s.Definition.Lines[warning.Field]
		if !ok {
			line = s.Definition.Line
		}
		p.problems = append(p.problems, resource.Problem{Severity: resource.Warning, Cluster: p.Name, File: res.File, Line: line, Message: warning.Text})
	}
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
func (p *pass) noteRenames(resources []Resource) {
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
