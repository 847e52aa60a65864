package document

import (
	"slices"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Layer is a definition's own values, one of its overrides, or a profile.
type Layer struct {
	Line   int
	Fields resource.Fields
	Lines  map[string]int
	// Nulls holds the line of each field that is unset, whatever the layers beneath say.
	Nulls       map[string]int
	Profile     string
	ProfileLine int
	// managing holds the managing keys as they were read. The last wins, and one that is not here is left to the layer beneath.
	managing []managingValue
	// AlsoIgnored holds the fields that another tool's own notation leaves alone.
	AlsoIgnored []string
	// Failure is the first error in it. Like every problem in a document, it names no file.
	Failure *resource.Problem
}

type managingValue struct {
	key   *ManagingKey
	value yamldoc.Value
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

// Manage gives a managing key a canonical value.
func (l *Layer) Manage(key *ManagingKey, text string) {
	l.managing = append(l.managing, managingValue{key, yamldoc.Value{Text: text}})
}

// ApplyManaging gives a definition what the layer says of how it is managed.
func (l *Layer) ApplyManaging(def *resource.Definition) {
	for _, m := range l.managing {
		m.key.apply(def, m.value)
	}
	if l.AlsoIgnored != nil {
		def.IgnoreFields = slices.Concat(def.IgnoreFields, l.AlsoIgnored)
	}
}
