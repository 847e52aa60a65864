package review

import (
	"slices"
	"strings"

	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file is a review's table of fields.

// row is one field in a review's table.
type row struct {
	field     *resource.Field
	git, live resource.Value
	// inherited is in effect on a side that is unset.
	inherited resource.Value
	// fixed says why the cluster cannot be given Git's value, if it has said that.
	fixed string
	plan.Risk
}

func (r row) name() string { return resource.ShortName(r.field.Name) }

func (r row) irreversible() bool {
	return r.field.Shrinks(r.live, r.git) || r.field.CreateOnly || r.field.Type == resource.Long || r.fixed != "" && r.field.Name != resource.Exists
}

const versionStays = "**cannot unregister the version**, since messages may already use it. The subject is then blocked until Git has that schema, or a newer one."

func hasNewVersion(all []row) bool {
	return slices.ContainsFunc(all, func(r row) bool { return r.field.Type == resource.Long })
}

func (r row) cell(v resource.Value) string {
	switch {
	case r.field.Name == resource.Exists:
		return map[resource.Value]string{resource.Present: "yes", resource.Absent: "no"}[v]
	case v.IsSet || r.field.Entry:
		return inert.Cell(r.field.Human(v))
	case r.inherited.IsSet:
		return "not set (inherits " + inert.Cell(r.field.Human(r.inherited)) + ")"
	}
	return "not set"
}

func rows(s Planned, values resource.Values) []row {
	var all []row
	planned := s.Input
	planned.Entry = s.Step.Entry
	risks := planned.Risks(values)
	for _, name := range values.Names() {
		r := row{field: resource.KindNamed(s.Kind).Field(name), live: values[name], git: s.Definition.Fields.Get(name), inherited: s.Live.Inherited.Get(name), fixed: s.Live.Fixed[name], Risk: risks[name]}
		if name == resource.Exists {
			r.git = resource.Present
		} else if !r.git.IsSet && s.Step.Entry != nil {
			r.git = s.Step.Entry.Echoed.Get(name)
		}
		all = append(all, r)
	}
	return all
}

func table(all []row, liveHeading string) string {
	text := "| Field | Git | " + liveHeading + " |\n|---|---|---|\n"
	for _, r := range all {
		text += "| " + inert.Cell(r.name()) + " | " + r.cell(r.git) + " | " + r.cell(r.live) + " |\n"
	}
	return text
}

// named lists the fields that pass the test, or returns "".
func named(all []row, test func(row) bool) string {
	var names []string
	for _, r := range all {
		if test(r) {
			names = append(names, inert.Code(r.name()))
		}
	}
	return strings.Join(names, ", ")
}
