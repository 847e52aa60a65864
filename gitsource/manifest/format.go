package manifest

import "topicsync/gitsource/manifest/internal/yamldoc"

// format is one way of writing definitions. Each has a file of its own and a
// row in formats; resolving, editing and checking an edit are shared by all.
type format struct {
	// claims reports whether a map is meant to be in this format, mistakes and all.
	claims func(root *yamldoc.Node) bool
	// read returns nil, having reported why, if it cannot tell what the document defines.
	read func(r *reader, root *yamldoc.Node) *document
	// place says where a field is written: in which map, under which key.
	// A dotted key is also found where it is written as nested maps.
	place func(field string) (parent yamldoc.Path, key string)
	// overrides and clusters lead to the values for each cluster and to the
	// list of clusters. They are nil in a format that has no such thing.
	overrides, clusters yamldoc.Path
}

var formats = []*format{native}

func formatOf(root *yamldoc.Node) *format {
	for _, f := range formats {
		if root.Kind == yamldoc.Map && f.claims(root) {
			return f
		}
	}
	return nil
}
