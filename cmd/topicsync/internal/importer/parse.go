package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxAliased bounds the keys and values that one document's aliases stand for.
const maxAliased = 2_000_000

// document is one document of a file, with aliases and merge keys resolved.
type document struct {
	root *node
	// faults lists what leaves it readable but not trustworthy, such as a repeated key.
	faults []fault
}

type fault struct {
	place
	message string
}

// parse returns the documents that are not empty, or else why it cannot.
func parse(file, text string) ([]document, *fault) {
	if json.Valid([]byte(text)) {
		b := &jsonBuilder{builder: builder{file: file}, text: text, line: 1, decoder: json.NewDecoder(strings.NewReader(text))}
		b.decoder.UseNumber()
		root := b.next()
		return []document{{root, b.faults}}, nil
	}
	var documents []document
	for decoder := yaml.NewDecoder(strings.NewReader(versionDirective.ReplaceAllString(text, ""))); ; {
		var raw yaml.Node
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxFault(file, err)
		}
		for _, content := range raw.Content {
			b := &yamlBuilder{builder: builder{file: file}, anchored: map[*yaml.Node]sized{}}
			if root := b.build(content); !root.is(null) {
				documents = append(documents, document{root, b.faults})
			}
		}
	}
}

// The parser refuses "%YAML 1.2", which changes nothing for values that are kept as text.
var versionDirective = regexp.MustCompile(`(?m)^%YAML .*$`)

func syntaxFault(file string, err error) *fault {
	at, message := place{file: file}, err.Error()
	if cause, ok := errors.AsType[*yaml.LoadError](err); ok {
		at.line, message = cause.Mark.Line, cause.Message
	}
	return &fault{at, "this is not valid YAML or JSON: " + message + ". Check the indentation, quotes and brackets"}
}

type builder struct {
	file   string
	faults []fault
}

// finishMap refuses a repeated key, and then adds the merged entries that the map does not have.
func (b *builder) finishMap(n *node, merged []entry) {
	lines := make(map[string]int, len(n.entries))
	for _, e := range n.entries {
		if first, repeated := lines[e.key]; repeated {
			b.faults = append(b.faults, fault{e.place, fmt.Sprintf("%s is also set on line %d. Remove one", e.key, first)})
		}
		lines[e.key] = e.line
	}
	for _, e := range merged {
		if _, has := lines[e.key]; !has {
			lines[e.key], n.entries = e.line, append(n.entries, e)
		}
	}
}

type yamlBuilder struct {
	builder
	anchored       map[*yaml.Node]sized
	count, aliased int
}

type sized struct {
	*node
	size int
}

func (b *yamlBuilder) build(raw *yaml.Node) *node {
	n, before := &node{place: place{b.file, raw.Line}, text: raw.Value}, b.count
	b.count++
	switch {
	case raw.Kind == yaml.AliasNode:
		return b.follow(raw)
	case raw.Kind == yaml.MappingNode:
		b.buildMap(n, raw)
	case raw.Kind == yaml.SequenceNode:
		n.shape = list
		for _, item := range raw.Content {
			n.items = append(n.items, b.build(item))
		}
	case raw.ShortTag() == "!!null":
		n.shape = null
	case raw.Style == 0 && (strings.HasPrefix(raw.Value, "\u00a0") || strings.Contains(raw.Value, ":\u00a0")):
		// YAML takes it for a letter, so a key and its value would pass for one word.
		b.faults = append(b.faults, fault{n.place, "this line has a no-break space, as text copied from a web page may. Replace it with an ordinary space"})
	}
	if raw.Anchor != "" {
		b.anchored[raw] = sized{n, b.count - before}
	}
	return n
}

func (b *yamlBuilder) follow(alias *yaml.Node) *node {
	at := place{b.file, alias.Line}
	target, finished := b.anchored[alias.Alias]
	if !finished || b.aliased+target.size > maxAliased {
		b.faults = append(b.faults, fault{at, "this alias holds itself, or the aliases stand for too many values. Write the values out"})
		return &node{place: at, shape: null}
	}
	b.count, b.aliased = b.count+target.size, b.aliased+target.size
	return target.node
}

func (b *yamlBuilder) buildMap(n *node, raw *yaml.Node) {
	n.shape = mapping
	var merged []entry
	for pair := range slices.Chunk(raw.Content, 2) {
		key, value := b.build(pair[0]), b.build(pair[1])
		switch {
		case key.is(mapping) || key.is(list):
			b.faults = append(b.faults, fault{key.place, "this looks like a template, and import does not render templates. Import the rendered file"})
		case pair[0].ShortTag() == "!!merge":
			for _, from := range append([]*node{value}, value.items...) {
				merged = append(merged, from.entries...)
			}
		default:
			n.entries = append(n.entries, entry{key.place, key.text, value})
		}
	}
	b.finishMap(n, merged)
}

// jsonBuilder reads valid JSON, some of whose escapes and long keys a YAML parser refuses.
type jsonBuilder struct {
	builder
	decoder      *json.Decoder
	text         string
	offset, line int
}

func (b *jsonBuilder) token() json.Token {
	token, _ := b.decoder.Token() // the text is known to be valid
	end := int(b.decoder.InputOffset())
	b.line, b.offset = b.line+strings.Count(b.text[b.offset:end], "\n"), end
	return token
}

func (b *jsonBuilder) next() *node {
	token := b.token()
	n := &node{place: place{b.file, b.line}}
	switch token {
	case json.Delim('{'):
		for n.shape = mapping; b.decoder.More(); {
			key := b.next()
			n.entries = append(n.entries, entry{key.place, key.text, b.next()})
		}
		b.finishMap(n, nil)
		b.token()
	case json.Delim('['):
		for n.shape = list; b.decoder.More(); {
			n.items = append(n.items, b.next())
		}
		b.token()
	case nil:
		n.shape = null
	default:
		n.text = fmt.Sprint(token)
	}
	return n
}
