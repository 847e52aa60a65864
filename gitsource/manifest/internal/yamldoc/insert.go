package yamldoc

import "strings"

// addEntry appends to a map a value beneath a path.
func (e *Editor) addEntry(parent *Node, path Path, v Value) error {
	style := e.notationIn(parent)
	if parent.flow() {
		return e.appendFlow(parent, style.flowEntry(path, v))
	}
	return e.addLines(e.end(parent), parent.written[0].Key.column-1, path, v)
}

// fill gives content to a key that has none.
func (e *Editor) fill(parent *Node, entry Entry, path Path, v Value) error {
	content := "{" + e.notationIn(parent).flowEntry(path, v) + "}"
	switch {
	case !entry.Value.Missing() || entry.Key == nil:
		return e.splice(e.content(entry.Value), e.end(entry.Value), content)
	case parent.flow():
		return e.splice(e.entryEnd(entry), e.entryEnd(entry), " "+content)
	}
	return e.addLines(e.entryEnd(entry), entry.Key.column-1+e.indentStep(), path, v)
}

// addLines writes a value beneath a path in block style, after the line that holds an offset.
func (e *Editor) addLines(after, indent int, path Path, v Value) error {
	var lines strings.Builder
	for depth, step := range path {
		lines.WriteString(e.lineEnding(after) + strings.Repeat(" ", indent+depth*e.indentStep()) + notation{}.key(step) + ":")
	}
	at := e.lineEnd(after)
	return e.splice(at, at, lines.String()+" "+v.String())
}

// indentStep returns how far this document indents a nested map.
func (e *Editor) indentStep() int {
	top := e.root
	if len(top.Items) > 0 {
		top = top.Items[0]
	}
	for _, entry := range top.written {
		if inner := entry.Value; len(inner.written) > 0 && !inner.flow() && inner.alias == "" {
			return max(inner.written[0].Key.column-entry.Key.column, 1)
		}
	}
	return 2
}

func (e *Editor) addItem(list *Node, text string) error {
	last, style := list.Items[len(list.Items)-1], e.notationIn(list)
	style.quote = last.style
	item := style.value(Value{Text: text})
	if list.flow() {
		return e.appendFlow(list, item)
	}
	at := e.lineEnd(e.end(last))
	return e.splice(at, at, e.lineEnding(at)+e.before(e.start(last))+item)
}

// appendFlow adds text inside the brackets: on a line of its own, if the last child has one.
func (e *Editor) appendFlow(parent *Node, text string) error {
	children := parent.children()
	if len(children) == 0 {
		at := min(e.content(parent)+1, len(e.text))
		return e.splice(at, at, text)
	}
	last := children[len(children)-1]
	from, to := e.entryStart(last), e.entryEnd(last)
	if !e.startsLine(from) || !e.endsLine(to) {
		return e.splice(to, to, ", "+text)
	}
	end := e.lineEnd(to)
	line := e.lineEnding(end) + e.before(from) + text
	if comma := e.skip(to, " \t"); e.at(comma) == ',' {
		return e.splice(end, end, line+",")
	}
	return e.splice(to, end, ","+e.text[to:end]+line)
}
