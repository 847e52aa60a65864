package native

import (
	"slices"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

func readDefinition(r *document.Reader, doc *document.Document, root *yamldoc.Node) {
	r.Kind, r.Layer, r.Nullable = resource.KindNamed(doc.Kind), &doc.Base, root.Get("profile") != nil
	if err := r.Kind.CheckName(doc.Name); err != nil {
		r.Fail(root.Get("name").Line, "%v", err)
	}
	for _, entry := range root.Entries {
		switch key := entry.Key.Text; {
		case key == "clusters":
			readClusters(r, doc, entry)
		case key == "overrides":
			readOverrides(r, doc, entry)
		case !readIdentity(r, entry) && !readSetting(r, entry) && !readValues(r, entry):
			unknownKey(r, entry, "a "+doc.Kind, slices.Concat(identityKeys, scopeKeys, settingKeys))
		}
	}
}

func readClusters(r *document.Reader, doc *document.Document, e yamldoc.Entry) {
	if names := r.List(e); len(names) > 0 {
		doc.Clusters, doc.ClustersLine = names, e.Key.Line
	} else if names != nil {
		r.Fail(e.Key.Line, "clusters is empty. Name at least one, or remove the line to mean all")
	}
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
		inner := &document.Reader{Kind: r.Kind, Layer: &document.Layer{Line: cluster.Key.Line}, Nullable: true}
		if inner.IsMap(cluster) {
			for _, entry := range cluster.Value.Entries {
				if entry.Key.Text != "description" && !readSetting(inner, entry) && !readValues(inner, entry) {
					unknownKey(inner, entry, "an override", settingKeys)
				}
			}
		}
		doc.Overrides[cluster.Key.Text] = inner.Layer
		r.Problems = append(r.Problems, inner.Problems...)
	}
}

// readIdentity, readSetting and readValues each report whether the entry is theirs.
func readIdentity(r *document.Reader, e yamldoc.Entry) bool {
	if e.Key.Text == "name" {
		document.RefuseForSingleton(r, "name", e)
	}
	if e.Key.Text == "description" && e.Value.Kind != yamldoc.Scalar {
		r.Fail(e.Key.Line, "description must be text. Put it in quotes")
	}
	return slices.Contains(identityKeys, e.Key.Text)
}

func readSetting(r *document.Reader, e yamldoc.Entry) bool {
	return document.ReadSettingAs(r, e.Key.Text, e)
}

func unknownKey(r *document.Reader, e yamldoc.Entry, holder string, otherKeys []string) {
	if r.GivesUp(e.Key.Line) {
		return
	}
	key, allowed := e.Key.Text, slices.Concat(valueKeys(r.Kind), otherKeys)
	remedy := advice.Among(key, allowed)
	if meant := advice.MistakenSetting(r.Kind, key); meant != nil {
		remedy = "Did you mean " + meant.Name + "?"
		if parent, short := place(meant.Name); parent != nil {
			remedy = "Did you mean " + short + ", under " + parent[0] + "?"
		}
	}
	r.Fail(e.Key.Line, "%s is not a field of %s. %s", advice.Shown(key), holder, remedy)
}
