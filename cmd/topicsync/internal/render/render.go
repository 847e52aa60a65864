// Package render writes reports and history as text, JSON or Markdown. It
// decides nothing: all that it shows is in the data it is given.
package render

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile"
)

// Format is a value of --output.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
)

// View is the command whose report is shown, which sets the wording.
type View int

// The views.
const (
	Plan View = iota
	Sync
	Status
	Validate
)

// Result is a report, and what only validate adds to one.
type Result struct {
	reconcile.Report
	Skipped []manifest.Skipped `json:"skipped,omitempty"`
}

// Printer writes to one place in one format.
type Printer struct {
	Out    io.Writer
	Format Format
	Colour bool
}

// Report writes the outcome of a pass.
func (p Printer) Report(view View, report reconcile.Report) error {
	return p.Result(view, Result{Report: report})
}

// Result writes a report with its additions.
func (p Printer) Result(view View, result Result) error {
	var out bytes.Buffer
	switch p.Format {
	case JSON:
		return p.Object(withoutNulls(result))
	case Markdown:
		writeMarkdown(&out, layOut(view, result))
	default:
		writeText(&out, layOut(view, result), palette(p.Colour))
	}
	_, err := out.WriteTo(p.Out)
	return err
}

// Object writes any value as indented JSON.
func (p Printer) Object(value any) error {
	encoder := json.NewEncoder(p.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// withoutNulls makes every array an array, so that scripts can iterate without looking first.
func withoutNulls(result Result) Result {
	result.Version = reconcile.ReportVersion
	result.Problems = orEmpty(result.Problems)
	result.Resources = orEmpty(slices.Clone(result.Resources))
	for i := range result.Resources {
		result.Resources[i].Fields = orEmpty(result.Resources[i].Fields)
	}
	return result
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
