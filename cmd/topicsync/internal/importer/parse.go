package importer

import (
	"fmt"
	"strings"

	"topicsync/gitsource/manifest/yamltree"
)

// document is a tree of nodes, and what leaves it readable but not trustworthy, such as a repeated key.
type document struct {
	root   *node
	faults []fault
}

type fault struct {
	place
	message string
}

// parse returns a YAML or JSON file's documents that are not empty, or else why it cannot.
func parse(file, text string) ([]document, *yamltree.Error) {
	roots, failure := yamltree.Read(text)
	documents := make([]document, len(roots))
	for i, root := range roots {
		b := &builder{file: file}
		documents[i].root = b.node(root)
		documents[i].faults = b.faults
	}
	return documents, failure
}

type builder struct {
	file   string
	faults []fault
}

var shapes = map[yamltree.Kind]shape{yamltree.Scalar: scalar, yamltree.Null: null, yamltree.Map: mapping, yamltree.List: list}

// node empties its source as it goes, so that a large state is never held twice.
func (b *builder) node(source *yamltree.Node) *node {
	n := &node{place: place{b.file, source.Line}, shape: shapes[source.Kind], text: source.Text}
	if source.Plain && (strings.HasPrefix(n.text, "\u00a0") || strings.Contains(n.text, ":\u00a0")) {
		// YAML takes it for a letter, so a key and its value would pass for one word.
		b.faults = append(b.faults, fault{n.place, "this line has a no-break space, as text copied from a web page may. Replace it with an ordinary space"})
	}
	for _, item := range source.Items {
		n.items = append(n.items, b.node(item))
	}
	for _, e := range source.Entries {
		if key, value := b.node(e.Key), b.node(e.Value); key.is(mapping) || key.is(list) {
			b.faults = append(b.faults, fault{key.place, "this looks like a template, and import does not render templates. Import the rendered file"})
		} else {
			n.entries = append(n.entries, entry{key.place, key.text, value})
		}
	}
	b.refuseRepeats(n)
	*source = yamltree.Node{}
	return n
}

func (b *builder) refuseRepeats(n *node) {
	lines := make(map[string]int, len(n.entries))
	for _, e := range n.entries {
		if first, repeated := lines[e.key]; repeated {
			b.faults = append(b.faults, fault{e.place, fmt.Sprintf("%s is also set on line %d. Remove one", e.key, first)})
		}
		lines[e.key] = e.line
	}
}
