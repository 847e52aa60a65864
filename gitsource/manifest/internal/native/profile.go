package native

import (
	"slices"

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
			if entry.Key.Text == OverridesKey.Name {
				readProfileOverrides(inner, doc, entry)
			} else if !readIdentity(inner, entry) && !readValues(inner, entry) {
				unknownKey(inner, entry, "a Profile", append(namesOf(OverridesKey), identityKeys...))
			}
		}
		doc.ByKind[kind.Name] = inner.Layer
		// A connector's settings may be anything, so any mistake would suit it.
		meant := kind.Setting == "" || slices.ContainsFunc(kind.Fields, func(f *resource.Field) bool { return root.Get(f.Name) != nil })
		if best == nil || meant && suitsBetter(inner, best) {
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

func readProfileOverrides(r *document.Reader, doc *document.Document, e yamldoc.Entry) {
	for i := 0; r.IsMap(e) && i < len(e.Value.Entries) && !r.GivesUp(e.Key.Line); i++ {
		cluster := e.Value.Entries[i]
		inner := &document.Reader{Kind: r.Kind, Layer: &document.Layer{Line: cluster.Key.Line}, Nullable: true}
		for n := 0; inner.IsMap(cluster) && n < len(cluster.Value.Entries); n++ {
			if entry := cluster.Value.Entries[n]; entry.Key.Text != DescriptionKey.Name && !readValues(inner, entry) {
				unknownKey(inner, entry, "a Profile's override", nil)
			}
		}
		doc.ByKind[document.OnCluster(r.Kind.Name, cluster.Key.Text)], r.Problems = inner.Layer, append(r.Problems, inner.Problems...)
	}
}
