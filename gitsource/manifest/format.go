package manifest

import (
	"slices"
	"strconv"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// format is one way of writing definitions: the native one, or a table of
// another tool's. Resolving, editing and checking an edit are shared by all.
type format struct {
	// tool is the software whose format it is. It is empty for the native one.
	tool string
	// layout lists the keys that another tool's document may hold.
	layout layout
	// read returns nil, having reported why, if it cannot tell what the document defines.
	read func(r *reader, o object) *document
	// place says where a field is written: in which map, under which key. The key
	// is empty if nowhere. A dotted key is also found where it is written as nested maps.
	place func(field string) (parent yamldoc.Path, key string)
	// spell writes a canonical value in the style of the one that it replaces, which may be nil.
	spell func(field *resource.Field, text string, previous *yamldoc.Node) yamldoc.Value
	// write, if there is one, gets the first try at a change, and reports whether it made it.
	write func(d draft, field string, value resource.Value) (bool, error)
	// acls is nil in a format that has no list of them.
	acls *aclShape
	// overrides and clusters lead to the values for each cluster and to the
	// list of clusters. They are nil in a format that has no such thing.
	overrides, clusters yamldoc.Path
	// oneCluster says that a document is never for several clusters.
	oneCluster bool
	// parts is the format of the documents that add fields to this format's definitions.
	parts *partFormat
}

// object is a node that may be a definition: a whole YAML document, or an item of a list.
type object struct {
	*yamldoc.Node
	// within leads to it from the top of its YAML document.
	within yamldoc.Path
	// An item that omits its apiVersion or kind has its list's, and it has its list's annotations.
	apiVersion, kind string
	annotations      []yamldoc.Entry
}

func newObject(node *yamldoc.Node, list object, within yamldoc.Path) object {
	o := object{Node: node, within: within, apiVersion: list.apiVersion, kind: strings.TrimSuffix(list.kind, "List"), annotations: list.annotations}
	if version := node.Get("apiVersion"); version != nil {
		o.apiVersion = version.Text
	}
	if kind := node.Get("kind"); kind != nil {
		o.kind = kind.Text
	}
	if own := node.Get("metadata", "annotations"); own != nil {
		o.annotations = slices.Concat(o.annotations, own.Entries)
	}
	return o
}

// items returns what a list holds, be it a plain one or one with a kind, as kubectl prints.
func (o object) items() []object {
	list, within := o.Node, o.within
	if o.apiVersion != "" {
		list, within = o.Get("items"), within.Join("items")
	}
	if list == nil {
		return nil
	}
	items := make([]object, len(list.Items))
	for i, item := range list.Items {
		items[i] = newObject(item, o, within.Join(strconv.Itoa(i)))
	}
	return items
}

// lineOf returns the line of a key, or the object's own if it lacks the key.
func (o object) lineOf(key string) int {
	if entry, found := o.Entry(key); found {
		return entry.Key.Line
	}
	return o.Line
}

// formatOf returns the format that an object is meant to be in, mistakes and all, or nil.
func formatOf(o object) *format {
	switch {
	case o.Kind != yamldoc.Map:
		return nil
	case o.apiVersion != "" || o.Get("apiVersion") != nil:
		return kubernetesFormat(o)
	case looksLikeTopicctlACL(o.Node):
		return topicctlACL
	case looksLikeTopicctl(o.Node):
		return topicctl
	case o.Get("spec") != nil && isToolKind(o.kind):
		return refusal(o.Line, "this %s has no apiVersion. Add one, which says whose format it is", o.kind)
	case looksNative(o.Node):
		return native
	}
	return nil
}

// refusal is the format of a document that was meant as a definition and cannot
// be read. Skipping it would pass for the removal of that definition.
func refusal(line int, message string, args ...any) *format {
	return &format{read: func(r *reader, _ object) *document {
		r.fail(line, message, args...)
		return nil
	}}
}
