package yamldoc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const maxFaults = 20

// builder turns the parser's nodes into ours. The parser checks neither keys nor aliases at this level.
type builder struct {
	anchors map[*yaml.Node]anchored
	nodes   int // so far in this document, with aliases expanded
	aliased int // so far in this file
	faults  []Error
	lost    *Error
	failure *Error
}

// anchored is a finished node that has an anchor, and the number of nodes that it stands for.
type anchored struct {
	node *Node
	size int
}

func (b *builder) document(document *yaml.Node) (Document, *Error) {
	if len(document.Content) == 0 {
		return Document{Root: &Node{Null: true, Line: document.Line}, Line: document.Line}, nil
	}
	*b = builder{aliased: b.aliased}
	root := b.node(document.Content[0])
	return Document{Root: root, Line: document.Line, Faults: b.faults, Lost: b.lost}, b.failure
}

func (b *builder) node(raw *yaml.Node) *Node {
	n := &Node{Line: raw.Line, column: raw.Column, style: raw.Style}
	if b.failure != nil {
		return n
	}
	before := b.nodes
	b.nodes++
	switch raw.Kind {
	case yaml.AliasNode:
		b.alias(n, raw)
	case yaml.MappingNode:
		b.mapping(n, raw)
	case yaml.SequenceNode:
		n.Kind, n.Items = List, make([]*Node, len(raw.Content))
		for i, item := range raw.Content {
			n.Items[i] = b.node(item)
		}
	default:
		n.Text, n.Null = raw.Value, raw.ShortTag() == "!!null"
		n.Literal = raw.Style&yaml.TaggedStyle != 0 && raw.ShortTag() == "!!str"
	}
	if raw.Style&yaml.TaggedStyle != 0 && !slices.Contains(plainTags, raw.ShortTag()) {
		b.fault(raw.Line, "the tag %q means nothing to topicsync. Write the value itself", raw.Tag)
		n.Tagged = !strings.HasPrefix(raw.Tag, "!!")
	}
	if raw.Anchor != "" {
		if b.anchors == nil {
			b.anchors = map[*yaml.Node]anchored{}
		}
		b.anchors[raw] = anchored{n, b.nodes - before}
	}
	return n
}

var plainTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!merge"}

func (b *builder) alias(n *Node, raw *yaml.Node) {
	target, finished := b.anchors[raw.Alias]
	if !finished {
		b.failure = &Error{raw.Line, fmt.Sprintf("the alias *%s is inside what it refers to. Remove it", raw.Value), Alias}
		return
	}
	b.nodes += target.size
	if b.aliased += target.size; b.aliased > maxAliased {
		b.failure = &Error{raw.Line, fmt.Sprintf("aliases expand this file by more than %d keys and values, which is the limit. Share values with a Profile", maxAliased), Alias}
		return
	}
	target.node.aliased = true
	*n = *target.node
	n.Line, n.column, n.alias, n.aliased = raw.Line, raw.Column, raw.Value, false
}

func (b *builder) mapping(n *Node, raw *yaml.Node) {
	n.Kind, n.written = Map, make([]Entry, 0, len(raw.Content)/2)
	lines := map[string]int{}
	var merges []*Node
	for i := 0; i+1 < len(raw.Content); i += 2 {
		key, value := b.node(raw.Content[i]), b.node(raw.Content[i+1])
		n.written = append(n.written, Entry{Key: key, Value: value})
		switch first, repeated := lines[key.Text]; {
		case key.Kind == Map && n.flow():
			b.fault(key.Line, "%s", TemplateMessage) // {{ x }} reads as a map whose key is a map
		case key.Kind != Scalar:
			b.fault(key.Line, "this key is a list or a map. Write a name")
		case isMergeKey(key):
			merges = append(merges, value)
		case repeated:
			b.fault(key.Line, "%s", Repeated(key.Text, first))
		default:
			lines[key.Text] = key.Line
		}
	}
	n.Entries = n.written
	if len(merges) > 0 {
		n.Entries = slices.DeleteFunc(slices.Clone(n.written), func(e Entry) bool { return isMergeKey(e.Key) })
		b.merge(n, merges, lines)
	}
}

func isMergeKey(key *Node) bool { return key.Text == "<<" && !key.Quoted() }

// merge adds the entries whose keys are not taken yet, so the map's own win, then the earlier source's.
func (b *builder) merge(n *Node, sources []*Node, taken map[string]int) {
	for _, source := range sources {
		switch source.Kind {
		case List:
			b.merge(n, source.Items, taken)
		case Scalar:
			const message = "<< merges maps, and this is not one. Write an alias of a map"
			if b.fault(source.Line, message); !source.Null {
				b.lost = cmp.Or(b.lost, &Error{source.Line, message, Merge})
			}
		}
		// A key that the source repeats stays repeated, so that it cannot pass unseen.
		for _, entry := range slices.DeleteFunc(slices.Clone(source.Entries), func(e Entry) bool { return taken[e.Key.Text] > 0 }) {
			taken[entry.Key.Text], entry.merged = entry.Key.Line, true
			n.Entries = append(n.Entries, entry)
		}
	}
}

func (b *builder) fault(line int, format string, args ...any) {
	if len(b.faults) < maxFaults {
		b.faults = append(b.faults, Error{Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

// Repeated is what to say about a key that is written twice.
func Repeated(key string, firstLine int) string {
	return fmt.Sprintf("%.80q is here twice, first on line %d. Remove one, or put a --- line between two documents", key, firstLine)
}
