package document

import (
	"slices"
	"strconv"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
)

// Object is a node that may be a definition: a whole YAML document, or an item of a list.
type Object struct {
	*yamldoc.Node
	// Within leads to it from the top of its YAML document.
	Within yamldoc.Path
	// An item that omits its apiVersion or kind has its list's, and it has its list's annotations.
	APIVersion, KindName string
	Annotations          []yamldoc.Entry
}

// NewObject takes the zero Object for the list of a node that is in none.
func NewObject(node *yamldoc.Node, list Object, within yamldoc.Path) Object {
	o := Object{Node: node, Within: within, APIVersion: list.APIVersion, KindName: strings.TrimSuffix(list.KindName, "List"), Annotations: list.Annotations}
	if version := node.Get("apiVersion"); version != nil {
		o.APIVersion = version.Text
	}
	if kind := node.Get("kind"); kind != nil {
		o.KindName = kind.Text
	}
	if own := node.Get("metadata", "annotations"); own != nil {
		o.Annotations = slices.Concat(o.Annotations, own.Entries)
	}
	return o
}

// Members returns what a list holds, be it a plain one or one with a kind, as kubectl prints.
func (o Object) Members() []Object {
	list, within := o.Node, o.Within
	if o.APIVersion != "" {
		list, within = o.Get("items"), within.Join("items")
	}
	if list == nil {
		return nil
	}
	items := make([]Object, len(list.Items))
	for i, item := range list.Items {
		items[i] = NewObject(item, o, within.Join(strconv.Itoa(i)))
	}
	return items
}

// Identity returns nil for an object that has no apiVersion.
func (o Object) Identity() *Identity {
	if o.APIVersion == "" {
		return nil
	}
	id := &Identity{Kind: o.KindName}
	id.Group, _, _ = strings.Cut(o.APIVersion, "/")
	if name := o.Get("metadata", "name"); name != nil {
		id.Name = name.Text
	}
	return id
}

// LineOf returns the line of a key, or the object's own if it lacks the key.
func (o Object) LineOf(key string) int {
	if entry, found := o.Entry(key); found {
		return entry.Key.Line
	}
	return o.Line
}

// Given finds an entry. As in Kubernetes, null is the same as leaving it out; a key with nothing after it is a mistake.
func (o Object) Given(path yamldoc.Path) (yamldoc.Entry, bool) {
	e, found := o.Entry(path...)
	return e, found && (!e.Value.Null || e.Value.Missing())
}

// Annotation prefers an item's own to its list's.
func (o Object) Annotation(name string) (yamldoc.Entry, bool) {
	for _, e := range slices.Backward(o.Annotations) {
		if e.Key.Text == name {
			return e, true
		}
	}
	return yamldoc.Entry{}, false
}
