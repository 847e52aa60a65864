package native

import (
	"slices"

	"topicsync/gitsource/manifest/internal/acl"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// commonKinds holds the kinds whose names other tools use too, each with the keys that show a document to be ours.
var commonKinds = map[string][]string{
	resource.TeamKind: {"owns", "budget"}, resource.Schema.Name: {"file", resource.Compatibility},
	resource.Connector.Name: {resource.ConnectorClass, resource.ConnectCluster}, resource.Credential.Name: {resource.Mechanism},
}

// establishedKinds holds the others. Only they are guessed at, so a new kind never turns another tool's file into a definition.
var establishedKinds = slices.DeleteFunc(slices.Clone(kindNames), func(name string) bool { return commonKinds[name] != nil })

var establishedResources = slices.DeleteFunc(slices.Clone(resource.Kinds()), func(kind *resource.Kind) bool { return commonKinds[kind.Name] != nil })

func isCommonKindOfOurs(root *yamldoc.Node, kind string) bool {
	signs, own, foreign := commonKinds[kind], teamKeyNames, false
	if described := resource.KindNamed(kind); described != nil {
		own = slices.Concat(valueKeys(described), definitionKeys, signs, []string{"password"}) // which must not pass in silence
	}
	for _, e := range root.Entries {
		if slices.Contains(signs, e.Key.Text) {
			return true
		}
		foreign = foreign || !slices.Contains(identityKeys, e.Key.Text) && !advice.IsTypo(e.Key.Text, own...)
	}
	return signs != nil && !foreign && root.Get("config", "connector.class") == nil
}

// Claims reports whether a document is meant to be native. It holds for one with a mistyped or missing kind
// too, because skipping it would pass for the removal of its definition.
func Claims(root *yamldoc.Node) bool {
	if kind := root.Get("kind"); kind != nil && (IsKind(kind.Text) || isCommonKindOfOurs(root, kind.Text)) {
		return true
	}
	named := root.Get(NameKey.Name) != nil
	distinctive := slices.ContainsFunc(root.Entries, isDistinctive)
	foreign := slices.ContainsFunc(root.Entries, func(e yamldoc.Entry) bool { return !isKey(e.Key.Text) })
	return distinctive && (named || !foreign) || named && !foreign && root.Get("kind") != nil ||
		slices.ContainsFunc(root.Entries, func(e yamldoc.Entry) bool { return isMistypedKind(root, e) })
}

// isMistypedKind asks for a second sign, since many short words are near both kind and Rule: think of id: null, or link: role.
func isMistypedKind(root *yamldoc.Node, e yamldoc.Entry) bool {
	if advice.Meant(e.Key.Text, []string{"kind"}) == "" || e.Value.Null || !advice.IsTypo(e.Value.Text, establishedKinds...) {
		return false
	}
	if !advice.IsTypo(e.Value.Text, resource.RuleKind, resource.ProfileKind) && (advice.Fold(e.Key.Text) == "kind" || root.Get(NameKey.Name) != nil) {
		return true
	}
	ruleKeys := namesOf(RuleKeys...)
	return root.Get("require") != nil || slices.ContainsFunc(root.Entries, isDistinctive) || len(root.Entries) > 1 && !slices.ContainsFunc(root.Entries, func(other yamldoc.Entry) bool {
		return other != e && !isKey(other.Key.Text) && advice.Meant(other.Key.Text, slices.Concat(identityKeys, ruleKeys)) == ""
	})
}

// isDistinctive reports whether other tools' documents are unlikely to have this entry at the top.
func isDistinctive(e yamldoc.Entry) bool {
	key := e.Key.Text
	if key == resource.Partitions && e.Value.Kind == yamldoc.List || e.Value.Get("connector.class") != nil {
		return false // a disk or a reassignment, and a connector
	}
	return key == "onDrift" || key == "onRemove" || acl.LooksNative(e) || slices.ContainsFunc(establishedResources, func(kind *resource.Kind) bool {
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
		slices.ContainsFunc(establishedResources, func(kind *resource.Kind) bool {
			return isSection(kind, key) || isOpenMap(kind, key) || kind.Known(key) != nil
		})
}
