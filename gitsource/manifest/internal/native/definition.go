package native

import (
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

func readDefinition(r *document.Reader, kind *resource.Kind, root *yamldoc.Node) *document.Document {
	doc := &document.Document{Key: resource.Key{Kind: kind.Name}}
	if !kind.Singleton {
		name, named := readName(r, root)
		if !named {
			return nil
		}
		doc.Name = kind.Normalize(name)
	}
	if description := root.Get(DescriptionKey.Name); description != nil && !description.Null {
		doc.Description = description.Text
	}
	r.Kind, r.Layer, r.Nullable = kind, &doc.Base, root.Get(ProfileKey.Name) != nil
	if err := kind.CheckName(doc.Name); err != nil {
		r.Fail(root.Get(NameKey.Name).Line, "%v", err)
	}
	for _, entry := range root.Entries {
		switch key := entry.Key.Text; {
		case key == ClustersKey.Name:
			readClusters(r, doc, entry)
		case key == OverridesKey.Name:
			readOverrides(r, doc, entry)
		case !readIdentity(r, entry) && !readManaging(r, entry) && !readValues(r, entry):
			unknownKey(r, entry, "a "+doc.Kind, definitionKeys)
		}
	}
	return doc
}

func readOverrides(r *document.Reader, doc *document.Document, e yamldoc.Entry) {
	if !r.IsMap(e) {
		return
	}
	if doc.Overrides == nil {
		doc.Overrides = map[string]*document.Layer{}
	}
	for _, cluster := range e.Value.Entries {
		if r.GivesUp(cluster.Key.Line) {
			return
		}
		r.FilledIn(cluster.Key)
		inner := &document.Reader{Kind: r.Kind, Layer: &document.Layer{Line: cluster.Key.Line}, Nullable: true}
		if inner.IsMap(cluster) {
			for _, entry := range cluster.Value.Entries {
				if entry.Key.Text != DescriptionKey.Name && !readManaging(inner, entry) && !readValues(inner, entry) {
					unknownKey(inner, entry, "an override", overrideKeys)
				}
			}
		}
		doc.Overrides[cluster.Key.Text] = inner.Layer
		r.Problems = append(r.Problems, inner.Problems...)
	}
}
