package manifest

import (
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// A singleton's document has no name. On each cluster, its definition has that cluster's.

func isSingleton(kind string) bool {
	described := resource.KindNamed(kind)
	return described != nil && described.Singleton
}

func (d *document) keyOn(cluster string) resource.Key {
	if isSingleton(d.Kind) {
		return resource.Key{Kind: d.Kind, Name: cluster}
	}
	return d.Key
}

// refuseForSingleton reports an entry that only other kinds can have, and whether this is one.
func refuseForSingleton(r *reader, key string, e yamldoc.Entry) bool {
	switch {
	case r.kind == nil || !r.kind.Singleton:
		return false
	case key == "name":
		r.fail(e.Key.Line, "a %s has no name, since each cluster has one. Remove it; clusters: says which it is for", r.kind.Name)
	case key == "profile":
		r.fail(e.Key.Line, "a %s takes no profile. Write the values here, and use overrides where clusters differ", r.kind.Name)
	case key == "onRemove" && strings.EqualFold(strings.TrimSpace(e.Value.Text), "delete"):
		r.fail(e.Key.Line, "a %s cannot be deleted. Remove this line; to reset a setting, remove its key", r.kind.Name)
	default:
		return false
	}
	return true
}
