package yamldoc

import (
	"errors"
	"strings"
)

// Item is a map to write as an item of a list.
type Item []Pair

// Pair is one entry of an Item. It holds another map if Inner is set.
type Pair struct {
	Key   string
	Value Value
	Inner Item
}

// With returns the item with a value at a path.
func (item Item) With(path Path, v Value) Item {
	if len(path) == 1 {
		return append(item, Pair{Key: path[0], Value: v})
	}
	for i := range item {
		if item[i].Key == path[0] {
			item[i].Inner = item[i].Inner.With(path[1:], v)
			return item
		}
	}
	return append(item, Pair{Key: path[0], Inner: Item{}.With(path[1:], v)})
}

// String spells the item on one line.
func (item Item) String() string { return notation{}.item(item) }

func (n notation) item(item Item) string {
	n.flow = true
	entries := make([]string, len(item))
	for i, pair := range item {
		if entries[i] = n.key(pair.Key) + ": " + n.value(pair.Value); pair.Inner != nil {
			entries[i] = n.key(pair.Key) + ": " + n.item(pair.Inner)
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// lines spells the item in block style, with no indent of its own.
func (item Item) lines(step int) (lines []string) {
	for _, pair := range item {
		key := notation{}.key(pair.Key) + ":"
		if pair.Inner == nil {
			lines = append(lines, key+" "+pair.Value.String())
			continue
		}
		lines = append(lines, key)
		for _, inner := range pair.Inner.lines(step) {
			lines = append(lines, strings.Repeat(" ", step)+inner)
		}
	}
	return lines
}

// Append adds an item to the list at a path, which it makes if there is none.
// The item is in the style of the last or, if it is the first, on one line if oneLine is set.
func (e *Editor) Append(path Path, item Item, oneLine bool) error {
	if list := e.root.Get(path...); list == nil || list.Null {
		if err := e.Set(path, Value{IsList: true}); err != nil {
			return err
		}
	}
	entry, _ := e.root.Entry(path...)
	list, parent := entry.Value, e.root.Get(path[:len(path)-1]...)
	switch {
	case list == nil || list.Kind != List:
		return errors.New("there is no list to hold it")
	case list.aliased || parent.aliased:
		return errAliased
	case list.alias != "" || parent.alias != "" || entry.merged:
		return errInherited
	case len(list.Items) == 0 && !parent.flow():
		end := e.lineEnd(e.end(list))
		dash := strings.Repeat(" ", entry.Key.column-1+e.indentStep()) + "- "
		return e.splice(e.afterColon(entry.Key), end, e.text[e.end(list):end]+e.itemLines(end, dash, item, oneLine))
	case list.flow():
		return e.appendFlow(list, e.notationIn(list).item(item))
	}
	last := list.Items[len(list.Items)-1]
	end := e.lineEnd(e.end(last))
	dash := e.before(max(strings.LastIndexByte(e.text[:e.start(last)], '-'), 0)) + "- "
	return e.splice(end, end, e.itemLines(end, dash, item, last.flow()))
}

func (e *Editor) itemLines(at int, dash string, item Item, oneLine bool) string {
	lines, ending := []string{item.String()}, e.lineEnding(at)
	if !oneLine {
		lines = item.lines(e.indentStep())
	}
	return ending + dash + strings.Join(lines, ending+strings.Repeat(" ", len(dash)))
}
