package native

import (
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// readProfile reads the values once for each kind, and reports the problems of the kind that they suit best.
func readProfile(r *document.Reader, root *yamldoc.Node) *document.Document {
	name, named := readName(r, root)
	if !named {
		return nil
	}
	doc := &document.Document{Key: resource.Key{Kind: resource.ProfileKind, Name: name}, ByKind: map[string]*document.Layer{}}
	var best *document.Reader
	for _, kind := range resource.Kinds() {
		if kind.Singleton {
			continue
		}
		inner := &document.Reader{Kind: kind, Layer: &document.Layer{}}
		for _, entry := range root.Entries {
			if !readIdentity(inner, entry) && !readValues(inner, entry) {
				unknownKey(inner, entry, "a Profile", identityKeys)
			}
		}
		doc.ByKind[kind.Name] = inner.Layer
		if best == nil || suitsBetter(inner, best) {
			best = inner
		}
	}
	r.Problems = append(r.Problems, best.Problems...)
	return doc
}

// suitsBetter prefers any number of warnings to an error.
func suitsBetter(a, b *document.Reader) bool {
	if usable := a.Layer.Failure == nil; usable != (b.Layer.Failure == nil) {
		return usable
	}
	return len(a.Problems) < len(b.Problems)
}
