package document

import (
	"cmp"
	"slices"

	"topicsync/reconcile/resource"
)

// Layer is a definition's own values and settings, one of its overrides, or a profile.
type Layer struct {
	Line   int
	Fields resource.Fields
	Lines  map[string]int
	// Nulls holds the line of each field that is unset, whatever the layers beneath say.
	Nulls map[string]int
	Settings
	// Failure is the first error in it. Like every problem in a document, it names no file.
	Failure *resource.Problem
}

// Settings says how a resource is managed. A zero field leaves it to the layer beneath.
type Settings struct {
	profile        string
	profileLine    int
	onDrift        resource.OnDrift
	Adopt          *bool
	Managed        *bool
	DeleteOnRemove *bool
	ignoreFields   []string
	// AlsoIgnored holds the fields that another tool's own notation leaves alone.
	AlsoIgnored []string
}

// Set gives a field a canonical value. The maps are made on first use, since most layers need few of theirs.
func (l *Layer) Set(field, text string, line int) {
	if l.Fields == nil {
		l.Fields, l.Lines = resource.Fields{}, map[string]int{}
	}
	l.Fields[field], l.Lines[field] = text, line
}

// Unset takes a field away from the layers beneath.
func (l *Layer) Unset(field string, line int) {
	if l.Nulls == nil {
		l.Nulls = map[string]int{}
	}
	l.Nulls[field] = line
}

// Mentions reports whether the layer sets or unsets a field. The layer may be nil.
func (l *Layer) Mentions(field string) bool {
	return l != nil && (l.Lines[field] > 0 || l.Nulls[field] > 0)
}

func (s *Settings) Apply(def *resource.Definition) {
	def.OnDrift = cmp.Or(s.onDrift, def.OnDrift)
	def.Adopt = cmp.Or(s.Adopt, def.Adopt)
	if s.Managed != nil {
		def.Unmanaged = !*s.Managed
	}
	if s.DeleteOnRemove != nil {
		def.DeleteOnRemove = *s.DeleteOnRemove
	}
	if s.ignoreFields != nil {
		def.IgnoreFields = s.ignoreFields
	}
	if s.AlsoIgnored != nil {
		def.IgnoreFields = slices.Concat(def.IgnoreFields, s.AlsoIgnored)
	}
}
