package yamldoc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	errAliased   = errors.New("an alias repeats the value elsewhere, and that would change too")
	errInherited = errors.New("the value comes from an alias or a merge key")
)

// Editor changes one document of a file. It parses that document again after
// each change; whether the result means what was intended is for the caller to check.
type Editor struct {
	head, tail string // the text around the document
	source
	root *Node
}

// Edit opens the document that starts on a line. The next starts on line next, which is 0 if there is none.
func Edit(text string, line, next int) (*Editor, error) {
	file := newSource(text)
	from, to := file.lineOffset(line), file.lineOffset(next)
	if from > to {
		return nil, errors.New("the document is no longer where it was")
	}
	e := &Editor{head: text[:from], tail: text[to:]}
	return e, e.load(text[from:to])
}

// Root returns the document as it is now.
func (e *Editor) Root() *Node { return e.root }

// Text returns the whole file as it is now.
func (e *Editor) Text() string { return e.head + e.text + e.tail }

// Without returns the whole file less this document. Comments that lead up to the next document stay.
func (e *Editor) Without() string {
	if e.tail == "" {
		return e.head
	}
	for _, at := range e.lines {
		if at > e.end(e.root) && e.at(at) == '#' {
			return e.head + e.text[at:] + e.tail
		}
	}
	return e.head + e.tail
}

func (e *Editor) load(text string) error {
	var documents []Document
	if failure := Read(text, func(d Document) { documents = append(documents, d) }); failure != nil {
		return fmt.Errorf("the edited text would not parse: %s", failure.Message)
	}
	if len(documents) != 1 {
		return errors.New("the document cannot be told apart from its neighbours")
	}
	e.source, e.root = newSource(text), documents[0].Root
	return nil
}

func (e *Editor) splice(from, to int, text string) error {
	if from > to {
		return errors.New("the value is written in a way that topicsync cannot follow")
	}
	return e.load(e.text[:from] + text + e.text[to:])
}

// notationIn returns how new values are spelt inside a map or a list.
func (e *Editor) notationIn(parent *Node) notation {
	first := e.root
	for len(first.Items) > 0 {
		first = first.Items[0]
	}
	json := e.root.flow() && len(first.written) > 0 && first.written[0].Key.style&yaml.DoubleQuotedStyle != 0
	return notation{flow: parent.flow(), json: json}
}

// Set writes a value at a path, in the style of the one that it replaces, and adds the maps that lead to it.
func (e *Editor) Set(path Path, v Value) error {
	parent := e.root
	for depth, step := range path {
		entry, rest := parent.child(step), path[depth+1:]
		switch {
		case parent.aliased:
			return errAliased
		case entry.Value == nil && parent.Kind != Map:
			return fmt.Errorf("there is no map to hold %s", step)
		case entry.merged && len(rest) > 0:
			return errInherited
		case entry.Value == nil || entry.merged:
			return e.addEntry(parent, path[depth:], v)
		case entry.Value.aliased:
			return errAliased
		case len(rest) == 0 && v.IsList && len(v.Items) > 0 && len(entry.Value.Items) > 0 && entry.Value.alias == "":
			return e.setItems(path, v.Items)
		case len(rest) == 0:
			return e.replace(parent, entry, v)
		case entry.Value.Null:
			return e.fill(parent, entry, rest, v)
		case entry.Value.alias != "":
			return e.extendAlias(entry.Value, rest, v)
		}
		parent = entry.Value
	}
	return errors.New("the path is empty")
}

func (e *Editor) replace(parent *Node, entry Entry, v Value) error {
	old, style := entry.Value, e.notationIn(parent)
	style.quote = old.style
	switch {
	case old.alias != "":
	case old.isBlockScalar():
		return errors.New("the value is a block of text")
	case entry.Key != nil && (old.Missing() || old.Kind != Scalar && !old.flow()):
		return e.splice(e.afterColon(entry.Key), e.entryEnd(entry), " "+style.value(v))
	}
	return e.splice(e.content(old), e.end(old), style.value(v))
}

// extendAlias turns an alias of a map into a map that merges it.
func (e *Editor) extendAlias(alias *Node, path Path, v Value) error {
	if alias.Kind != Map {
		return errInherited
	}
	entries := "<<: *" + alias.alias + ", "
	if inner := alias.Get(path[0]); len(path) > 1 && inner != nil {
		return errInherited
	}
	return e.splice(e.start(alias), e.end(alias), "{"+entries+notation{}.flowEntry(path, v)+"}")
}

// setItems makes a list hold these items, leaving those that it has already where they are.
func (e *Editor) setItems(path Path, items []string) error {
	missing := slices.Clone(items)
	var extra []Path
	for i, item := range e.root.Get(path...).Items {
		if at := slices.Index(missing, item.Text); at >= 0 {
			missing = slices.Delete(missing, at, at+1)
		} else {
			extra = append(extra, path.Join(strconv.Itoa(i)))
		}
	}
	for _, item := range missing {
		var err error
		if len(extra) > 0 {
			err, extra = e.Set(extra[0], Value{Text: item}), extra[1:]
		} else {
			err = e.addItem(e.root.Get(path...), item)
		}
		if err != nil {
			return err
		}
	}
	for _, item := range slices.Backward(extra) {
		if err := e.Remove(item); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes the entry or item at a path, and the maps that held nothing else.
func (e *Editor) Remove(path Path) error {
	parent := e.root
	for depth, step := range path {
		entry := parent.child(step)
		switch {
		case entry.Value == nil:
			return nil
		case parent.aliased:
			return errAliased
		case parent.alias != "" || entry.merged:
			return errInherited
		case depth < len(path)-1:
			parent = entry.Value
		case len(parent.children()) > 1:
			return e.cut(parent, slices.Index(parent.children(), entry))
		default:
			return e.Remove(path[:depth])
		}
	}
	return errors.New("nothing would be left of the document")
}

// cut deletes one of the children of a map or a list that has several.
func (e *Editor) cut(parent *Node, i int) error {
	children := parent.children()
	from, to := e.entryStart(children[i]), e.entryEnd(children[i])
	if parent.Kind == List && !parent.flow() {
		from = max(strings.LastIndexByte(e.text[:from], '-'), 0)
	}
	isLast := i == len(children)-1
	switch {
	case e.startsLine(from) && e.endsLine(to):
		from, to = e.wholeLines(from, to)
	case !isLast:
		to = e.entryStart(children[i+1])
	default:
		return e.splice(e.entryEnd(children[i-1]), to, "")
	}
	// JSON allows no comma after the entry that is now the last.
	if isLast && parent.flow() && e.at(e.skip(e.entryEnd(children[i]), blanks)) != ',' {
		if comma := e.skip(e.entryEnd(children[i-1]), blanks); comma < from {
			return e.splice(comma, to, e.text[comma+1:from])
		}
	}
	return e.splice(from, to, "")
}

// wholeLines widens a span to its lines and one line ending, so that a file with no final newline gains none.
func (e *Editor) wholeLines(from, to int) (int, int) {
	from, to = e.lineStart(from), e.lineEnd(to)
	if to == len(e.text) {
		return len(strings.TrimSuffix(strings.TrimSuffix(e.text[:from], "\n"), "\r")), to
	}
	return from, to + len(e.lineEnding(to))
}
