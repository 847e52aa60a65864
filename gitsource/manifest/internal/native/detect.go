package native

import (
	"slices"

	"topicsync/gitsource/manifest/internal/acl"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Claims reports whether a document is meant to be native. It holds for one with a mistyped or missing kind
// too, because skipping it would pass for the removal of its definition.
func Claims(root *yamldoc.Node) bool {
	if kind := root.Get("kind"); kind != nil && IsKind(kind.Text) {
		return true
	}
	distinctive, foreign := false, false
	for _, entry := range root.Entries {
		key := entry.Key.Text
		if advice.IsTypo(key, "kind") && advice.IsTypo(entry.Value.Text, kindNames...) {
			return true
		}
		distinctive = distinctive || isDistinctive(entry)
		foreign = foreign || !isKey(key)
	}
	named := root.Get("name") != nil
	return distinctive && (named || !foreign) || named && !foreign && root.Get("kind") != nil
}

// isDistinctive reports whether other tools' documents are unlikely to have this entry at the top.
func isDistinctive(e yamldoc.Entry) bool {
	key := e.Key.Text
	return key == "onDrift" || key == "onRemove" || acl.LooksNative(e) || slices.ContainsFunc(resource.Kinds(), func(kind *resource.Kind) bool {
		if kind.Singleton {
			return false // clients and connectors have many of a broker's settings
		}
		return kind.Known(key) != nil || slices.ContainsFunc(e.Value.Entries, func(inner yamldoc.Entry) bool {
			return kind.Known(key+"."+inner.Key.Text) != nil
		})
	})
}

func isKey(key string) bool {
	return slices.Contains(definitionKeys, key) || key == acl.Key ||
		slices.ContainsFunc(resource.Kinds(), func(kind *resource.Kind) bool {
			return isSection(kind, key) || isOpenMap(kind, key) || kind.Known(key) != nil
		})
}
