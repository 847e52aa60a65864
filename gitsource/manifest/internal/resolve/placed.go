package resolve

import (
	"slices"
	"strconv"

	"topicsync/gitsource"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/reconcile/resource"
)

// File is a parsed file at its place in a tree.
type File struct {
	gitsource.File
	*document.Content
}

// PlacedRules returns a file's rules. A broken file that seems to hold one, or a team, stands in for it.
func (f *File) PlacedRules() []resource.Rule {
	rules := slices.Clone(f.Rules)
	if f.HidesRule {
		rules = append(rules, resource.Rule{Name: "in a broken file", Line: 1, Severity: resource.Error, Invalid: true})
	}
	for i := range rules {
		rules[i].File = f.Path
	}
	return rules
}

// Placed is a document in its file.
type Placed struct {
	*document.Document
	File *File
}

func (p Placed) String() string { return p.File.Path + ":" + strconv.Itoa(p.Line) }

func (p Placed) locate(problem resource.Problem) resource.Problem {
	problem.File = p.File.Path
	return problem
}

// Problem is one at a line of the document's file.
func (p Placed) Problem(severity resource.Severity, line int, format string, args ...any) resource.Problem {
	return p.locate(advice.Problem(severity, line, format, args...))
}
