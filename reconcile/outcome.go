package reconcile

import (
	"errors"
	"slices"
	"strings"

	"topicsync/gitsource/manifest"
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

	keys := p.reportedKeys()
	if p.focus != nil {
		keys = slices.DeleteFunc(keys, func(key resource.Key) bool { return !p.focus[key] })
	}
	report.Resources = slices.Grow(report.Resources, len(keys))
	for _, key := range keys {
		report.Resources = append(report.Resources, p.resource(key))
	}
	p.noteRenames(report.Resources[len(report.Resources)-len(keys):])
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
	own := []manifest.Cluster{{Path: p.Path}}
	for _, problem := range p.source.problems(p.catalog) {
		if problem.Severity == resource.Error && (problem.Cluster == p.Name || problem.Cluster == "" && manifest.Reads(own, problem.File)) {
			return problem.String()
		}
	}
	return ""
}

func (p *pass) halted() bool { return errors.As(p.err, new(halt)) }

// reportedKeys lists what is defined, validly or not, and what is recorded or was until this pass.
func (p *pass) reportedKeys() []resource.Key {
	keys := make([]resource.Key, 0, len(p.set.Definitions))
	for key := range p.set.Definitions {
		if p.inScope(key) {
			keys = append(keys, key)
		}
	}
	for key := range p.set.Invalid {
		if p.inScope(key) {
			keys = append(keys, key)
		}
	}
	for key, item := range p.record.All() {
		if item.Entry != nil && p.definition(key) == nil {
			keys = append(keys, key)
		}
	}
	for key, s := range p.outcomes {
		if s.Definition == nil && s.Step.Action != plan.None || len(s.Step.Events) > 0 {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, resource.Key.Compare)
	return slices.Compact(keys)
}

var noDiffs = []plan.Diff{}

func (p *pass) resource(key resource.Key) Resource {
	item, def := p.record.Get(key), p.definition(key)
	res := Resource{Cluster: p.Name, Key: key, Action: plan.None, Fields: noDiffs}
	if def != nil {
		res.File, res.Line = def.File, def.Line
	}
	s, planned := p.outcomes[key]
	problem, invalid := p.set.Invalid[key]
	switch {
	case planned:
		p.describeOutcome(&res, s)
	case p.quiet[key] != "":
		res.Status = p.quiet[key]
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

func (p *pass) describeOutcome(res *Resource, s review.Subject) {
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
