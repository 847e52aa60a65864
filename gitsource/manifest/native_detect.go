package manifest

import (
	"slices"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// looksNative claims a document with a mistyped or missing kind too, because
// skipping it would pass for the removal of its definition.
func looksNative(root *yamldoc.Node) bool {
	if kind := root.Get("kind"); kind != nil && isNativeKind(kind.Text) {
		return true
	}
	telltale, foreign := false, false
	for _, entry := range root.Entries {
		key := entry.Key.Text
		if closest(key, []string{"kind"}, typo) != "" && closest(entry.Value.Text, nativeKinds(), typo) != "" {
			return true
		}
		telltale = telltale || isTelltale(entry)
		foreign = foreign || !isNativeKey(key)
	}
	named := root.Get("name") != nil
	return telltale && (named || !foreign) || named && !foreign && root.Get("kind") != nil
}

// isTelltale reports whether other tools' documents are unlikely to have this entry at the top.
func isTelltale(e yamldoc.Entry) bool {
	key := e.Key.Text
	return key == "onDrift" || key == "onRemove" || looksLikeACLs(e) || slices.ContainsFunc(resource.Kinds(), func(kind *resource.Kind) bool {
		if kind.Singleton {
			return false // clients and connectors have many of a broker's settings
		}
		return kind.Known(key) != nil || slices.ContainsFunc(e.Value.Entries, func(inner yamldoc.Entry) bool {
			return kind.Known(key+"."+inner.Key.Text) != nil
		})
	})
}

func isNativeKey(key string) bool {
	return slices.Contains(identityKeys, key) || slices.Contains(scopeKeys, key) || slices.Contains(settingKeys, key) || key == aclsKey ||
		slices.ContainsFunc(resource.Kinds(), func(kind *resource.Kind) bool {
			return isSection(kind, key) || isOpenMap(kind, key) || kind.Known(key) != nil
		})
}

// looksLikeACLs reports whether an entry is plainly a native list of ACLs.
func looksLikeACLs(e yamldoc.Entry) bool {
	return e.Key.Text == aclsKey && e.Value.Get("0", operationsKey) != nil && e.Value.Get("0", "resource") == nil
}
