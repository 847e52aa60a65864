// Package yamltree reads YAML and JSON files that are not definitions, such as the
// configuration, with the reader that definitions have. It is for files that the
// user has named: of the limits on definitions, only that on aliases holds.
package yamltree

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
)

// Kind is the shape of a node.
type Kind uint8

// The shapes. Null is null, ~ or a missing value.
const (
	Scalar Kind = iota
	Null
	Map
	List
)

// Node is a value, with aliases and merge keys resolved.
type Node struct {
	// Text is a scalar as it was written, less its quotes. It is never read as a number.
	Text string
	// Entries holds a map's own entries, then those merged into it. A key that is written twice is here twice.
	Entries []Entry
	Items   []*Node
	Line    int
	Kind    Kind
	// Plain says that it is YAML with no quotes or other marks, and Tagged that it has a tag such as !secret.
	Plain, Tagged bool
}

// Entry is a key and its value.
type Entry struct{ Key, Value *Node }

// Error says why a text cannot be read, and what to do. Line is 0 if the cause has no one place.
type Error struct {
	Line    int
	Message string
	// Syntax says that the text does not parse. Otherwise an alias or a merge key cannot be resolved.
	Syntax bool
}

// Read returns the documents that are not empty, or else why it cannot.
func Read(text string) ([]*Node, *Error) {
	var roots []*Node
	var lost, failure *yamldoc.Error
	if json.Valid([]byte(text)) {
		roots = append(roots, readJSON(text))
	} else {
		failure = yamldoc.ReadTrusted(text, func(d yamldoc.Document) {
			roots, lost = append(roots, nodeOf(d.Root)), cmp.Or(lost, d.Lost)
		})
	}
	if failure = cmp.Or(failure, lost); failure != nil {
		return nil, &Error{failure.Line, reword(failure), failure.Cause != yamldoc.Alias && failure.Cause != yamldoc.Merge}
	}
	return slices.DeleteFunc(roots, func(root *Node) bool { return root.Kind == Null }), nil
}

func nodeOf(source *yamldoc.Node) *Node {
	n := &Node{Text: source.Text, Line: source.Line, Plain: source.Plain(), Tagged: source.Tagged}
	switch {
	case source.Null:
		n.Kind = Null
	case source.Kind == yamldoc.Map:
		n.Kind = Map
	case source.Kind == yamldoc.List:
		n.Kind = List
	}
	for _, e := range source.Entries {
		n.Entries = append(n.Entries, Entry{nodeOf(e.Key), nodeOf(e.Value)})
	}
	for _, item := range source.Items {
		n.Items = append(n.Items, nodeOf(item))
	}
	return n
}

// reword leaves out the advice that fits only definitions, and what may be a secret.
func reword(failure *yamldoc.Error) string {
	switch failure.Cause {
	case yamldoc.CodeFence:
		return "this line is a Markdown code fence. Remove it, and its twin"
	case yamldoc.Template:
		return "this is a Helm or Jinja template, and topicsync does not render templates. Give it the rendered file"
	case yamldoc.Alias:
		return "this alias holds itself, or the aliases stand for too many values. Write the values out"
	case yamldoc.Unexplained:
		// The parser quotes the anchor's name, which may be a secret that starts with a star.
		if strings.Contains(failure.Message, "unknown anchor") {
			return "this is not valid YAML or JSON: a value starts with * but names no anchor. Put quotes around it"
		}
		return failure.Message + ", and put quotes around values that start with @, * or another sign"
	}
	return failure.Message
}
