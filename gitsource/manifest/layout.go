package manifest

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// layout is the keys that a map may hold, each with its own layout. Under an empty one, anything goes.
type layout map[string]layout

// layoutOf lets a shorter path cover a longer one, if it comes first.
func layoutOf(paths []yamldoc.Path) layout {
	root := layout{}
	for _, path := range paths {
		at := root
		for _, key := range path {
			inner, listed := at[key]
			if listed && len(inner) == 0 {
				break
			} else if !listed {
				at[key] = layout{}
			}
			at = at[key]
		}
	}
	return root
}

// check names each key that is not honoured. A near miss is an error, since the key meant would look removed.
func (l layout) check(r *reader, node *yamldoc.Node, path yamldoc.Path) {
	for _, e := range node.Entries {
		switch inner, listed := l[e.Key.Text]; {
		case r.overwhelmed(e.Key.Line):
			return
		case !listed:
			l.unlisted(r, node, path, e)
		case len(inner) > 0 && !e.Value.Null && r.isMap(e):
			inner.check(r, e.Value, path.Join(e.Key.Text))
		}
	}
}

func (l layout) unlisted(r *reader, node *yamldoc.Node, path yamldoc.Path, e yamldoc.Entry) {
	key, full := e.Key.Text, shown(strings.Join(path.Join(e.Key.Text), "."))
	absent := slices.DeleteFunc(sortedKeys(l), func(key string) bool { return node.Get(key) != nil })
	switch meant := slip(key, absent); {
	case meant != "":
		r.fail(e.Key.Line, "%s is not a field. Did you mean %s?", full, meant)
	case path == nil && l["spec"][key] != nil:
		r.fail(e.Key.Line, "%s is outside spec, where it has no effect. Indent it", full)
	default:
		r.warn(e.Key.Line, "%s has no effect, because topicsync does not honour it%s", full, l.hint(r.kind, key))
	}
}

// hint ends the warning about a key that is another tool's word for a field, or a setting in the wrong place.
func (l layout) hint(kind *resource.Kind, key string) string {
	meaning := func(key string) string {
		if kind.Known(key) != nil {
			return key
		}
		return otherNames[squash(key)]
	}
	for _, listed := range sortedKeys(l) {
		if meaning(key) != "" && meaning(key) == meaning(listed) {
			return ". Did you mean " + listed + "?"
		}
	}
	if kind.Broker == resource.Kafka && kind.Known(resource.ConfigPrefix+key) != nil {
		return ". Indent it under the topic's settings"
	}
	return ""
}

// misspeltIn reports a path that is absent because one of its keys is mistyped.
func misspeltIn(r *reader, node *yamldoc.Node, path yamldoc.Path) bool {
	for len(path) > 1 && node.Get(path[0]) != nil {
		node, path = node.Get(path[0]), path[1:]
	}
	if node.Get(path[0]) != nil {
		return false
	}
	for _, e := range node.Entries {
		if slip(e.Key.Text, path[:1]) != "" {
			r.fail(e.Key.Line, "%s is not a field. Did you mean %s?", shown(e.Key.Text), path[0])
			return true
		}
	}
	return false
}
