package importer

import "slices"

type shape int

const (
	scalar shape = iota
	null
	mapping
	list
	// computed is an expression whose value the file does not give.
	computed
)

// node is a value from YAML, JSON or HCL. A scalar is kept as text, and never read as a number.
// The methods take a nil node as one with nothing in it.
type node struct {
	place
	shape   shape
	text    string
	entries []entry
	items   []*node
	// expression is what is written for a computed value, and unknownBecause what to say of it, if not notLiteral.
	expression, unknownBecause string
}

// entry is a key, at its place, and its value.
type entry struct {
	place
	key   string
	value *node
}

func (n *node) is(s shape) bool { return n != nil && n.shape == s }

func (n *node) empty() bool {
	return n == nil || n.shape == null || (n.shape == mapping || n.shape == list) && len(n.entries)+len(n.items) == 0
}

func (n *node) get(path ...string) *node {
	for _, key := range path {
		i := slices.IndexFunc(n.pairs(), func(e entry) bool { return e.key == key })
		if i < 0 {
			return nil
		}
		n = n.entries[i].value
	}
	return n
}

func (n *node) textAt(path ...string) string {
	if n = n.get(path...); n == nil {
		return ""
	}
	return n.text
}

func (n *node) pairs() []entry {
	if n == nil {
		return nil
	}
	return n.entries
}

func (n *node) elements() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

// blocks returns Terraform's blocks of one type, which code repeats and state lists.
func (n *node) blocks(key string) (all []*node) {
	for _, e := range n.pairs() {
		if e.key == key {
			all = append(all, e.value.asBlocks()...)
		}
	}
	return all
}

func (n *node) asBlocks() []*node {
	if n.is(mapping) {
		return []*node{n}
	}
	return n.elements()
}

func (n *node) hasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.get(key) != nil })
}

// expect reports whether a node is empty or has the shape, and fails if not.
func (c *conversion) expect(n *node, s shape, what string) bool {
	if n.empty() || n.shape == s {
		return true
	}
	advice := map[shape]string{mapping: "a map. Write key: value lines, indented beneath it", list: "a list. Start each item with -"}
	c.fail(n.place, "%s must be %s", what, advice[s])
	return false
}
