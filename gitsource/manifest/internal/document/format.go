package document

import (
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Format is one way of writing definitions: the native one, or a table of
// another tool's. Resolving, editing and checking an edit are shared by all.
type Format struct {
	// Tool is the software whose format it is. It is empty for the native one.
	Tool string
	// Layout lists the keys that another tool's document may hold.
	Layout Layout
	// Read returns nil for a rule and, having reported why, if it cannot tell what the document defines.
	Read func(r *Reader, o Object) *Document
	// Place says where a field is written: in which map, under which key. The key
	// is empty if nowhere. A dotted key is also found where it is written as nested maps.
	Place func(field string) (parent yamldoc.Path, key string)
	// Spell writes a canonical value in the style of the one that it replaces, which may be nil.
	Spell func(field *resource.Field, text string, previous *yamldoc.Node) yamldoc.Value
	// Write, if there is one, gets the first try at a change, and reports whether it made it.
	Write func(d Draft, field string, value resource.Value) (bool, error)
	// Refuses, if there is one, says why the format's own tool would not take a value in the
	// edited document, or returns "". It reads on from the tool's name.
	Refuses func(d Draft, field, text string) string
	// ACLs is nil in a format that has no list of them.
	ACLs ACLEditor
	// Overrides and Clusters lead to the values for each cluster and to the
	// list of clusters. They are nil in a format that has no such thing.
	Overrides, Clusters yamldoc.Path
	// OneCluster says that a document is never for several clusters.
	OneCluster bool
	// Parts is the format of the documents that add fields to this format's definitions.
	Parts *PartFormat
}

// ACLEditor changes the list of ACLs in one layer. An entry marked absent is taken away from the layers beneath.
type ACLEditor interface {
	Add(layer Draft, principal string, entry resource.ACL, absent bool) error
	Drop(layer Draft, principal string, entry resource.ACL, absent bool) error
}

// PartFormat is a format whose documents are parts: each adds fields to a resource that another document defines.
type PartFormat struct {
	// Kinds lists the kinds of resource that can have such parts.
	Kinds []*resource.Kind
	// Signs lists words, any of which shows that a broken file may hold such a part.
	Signs []string
	// Holds reports whether a field is one that parts hold.
	Holds func(field string) bool
	// Revise changes a part that holds some of the changed fields, and may take
	// on others. It returns the changes that are left for other documents.
	Revise func(d Draft, part *Document, changes resource.Values) (resource.Values, error)
	// Create returns the text of new parts for a definition, which is in d, and the stem of a name for their file.
	Create func(d Draft, key resource.Key, fields resource.Fields) (stem, text string)
}
