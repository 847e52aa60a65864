// Package yamldoc reads YAML and JSON documents as trees of source text, and
// edits them by splicing that text, so that every other byte stays as it was.
package yamldoc

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Kind is the shape of a node.
type Kind uint8

// The shapes.
const (
	Scalar Kind = iota
	Map
	List
)

// Node is a value, with aliases and merge keys resolved.
type Node struct {
	// Text is a scalar as it was written, less its quotes. It is never read as a number.
	Text string
	// Entries holds a map's own entries, then those merged into it.
	Entries []Entry
	Items   []*Node
	Line    int
	Kind    Kind
	// Null is set for null, ~ and a missing value, whose Text is empty.
	Null bool
	// Tagged says that it has a tag that is not one of YAML's own.
	Tagged bool
	// Literal says that it has the tag !!str, so nothing in it is a placeholder.
	Literal bool

	aliased bool // an alias repeats this node
	style   yaml.Style
	column  int
	alias   string  // the anchor's name, if the source has an alias here
	written []Entry // the entries in the source, merge keys included
}

// Entry is a key and its value.
type Entry struct {
	Key, Value *Node
	merged     bool
}

// Path leads to a node by map keys and, in lists, decimal indexes.
type Path []string

// Join returns a longer path, leaving p as it is.
func (p Path) Join(steps ...string) Path { return slices.Concat(p, steps) }

// Missing reports whether nothing at all was written for the value.
func (n *Node) Missing() bool { return n.Null && n.Text == "" }

// Quoted reports whether the node is a scalar in quotes.
func (n *Node) Quoted() bool {
	return n.style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
}

// Plain reports whether the node is written with no quotes, brackets, tag or block marker.
func (n *Node) Plain() bool { return n.style == 0 }

func (n *Node) flow() bool { return n.style&yaml.FlowStyle != 0 }

// Get returns the node at a path, or nil. The receiver may be nil.
func (n *Node) Get(path ...string) *Node {
	for _, step := range path {
		if n == nil {
			break
		}
		n = n.child(step).Value
	}
	return n
}

// child returns a map's entry, or a list's item as an entry with no key.
func (n *Node) child(step string) Entry {
	for _, entry := range n.Entries {
		if entry.Key.Text == step {
			return entry
		}
	}
	if n.Kind == List {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Items) {
			return Entry{Value: n.Items[i]}
		}
	}
	return Entry{}
}

// FindDotted returns the path of a dotted key, which may be written as nested maps, or nil.
func (n *Node) FindDotted(key string) Path {
	if n == nil {
		return nil
	}
	for _, entry := range n.Entries {
		if entry.Key.Text == key && entry.Value.Kind != Map {
			return Path{key}
		}
		if rest, nested := strings.CutPrefix(key, entry.Key.Text+"."); nested {
			if path := entry.Value.FindDotted(rest); path != nil {
				return Path{entry.Key.Text}.Join(path...)
			}
		}
	}
	return nil
}

// Entry returns the map entry at a path, if there is one. The receiver may be nil.
func (n *Node) Entry(path ...string) (Entry, bool) {
	if len(path) == 0 {
		return Entry{}, false
	}
	parent := n.Get(path[:len(path)-1]...)
	if parent == nil {
		return Entry{}, false
	}
	entry := parent.child(path[len(path)-1])
	return entry, entry.Key != nil
}
