package document

import (
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Layout is the keys that a map may hold, each with its own layout. Under an empty one, anything goes.
type Layout map[string]Layout

// LayoutOf lets a shorter path cover a longer one, if it comes first.
func LayoutOf(paths []yamldoc.Path) Layout {
	root := Layout{}
	for _, path := range paths {
		at := root
		for _, key := range path {
			inner, listed := at[key]
			if listed && len(inner) == 0 {
				break
			} else if !listed {
				at[key] = Layout{}
			}
			at = at[key]
		}
	}
	return root
}

// Check names each key that is not honoured. A near miss is an error, since the key meant would look removed.
func (l Layout) Check(r *Reader, node *yamldoc.Node, path yamldoc.Path) {
	for _, e := range node.Entries {
		switch inner, listed := l[e.Key.Text]; {
		case r.GivesUp(e.Key.Line):
			return
		case !listed:
			l.unlisted(r, node, path, e)
		case len(inner) > 0 && !e.Value.Null && r.IsMap(e):
			inner.Check(r, e.Value, path.Join(e.Key.Text))
		}
	}
}

func (l Layout) unlisted(r *Reader, node *yamldoc.Node, path yamldoc.Path, e yamldoc.Entry) {
	key, full := e.Key.Text, advice.Shown(strings.Join(path.Join(e.Key.Text), "."))
	absent := slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(key string) bool { return node.Get(key) != nil })
	switch meant := advice.Meant(key, absent); {
	case meant != "":
		r.Fail(e.Key.Line, "%s is not a field. Did you mean %s?", full, meant)
	case path == nil && l["spec"][key] != nil:
		r.Fail(e.Key.Line, "%s is outside spec, where it has no effect. Indent it", full)
	default:
		r.Warn(e.Key.Line, "%s has no effect, because topicsync does not honour it%s", full, l.hint(r.Kind, key))
	}
}

// hint ends the warning about a key that is another tool's word for a field, or a setting in the wrong place.
func (l Layout) hint(kind *resource.Kind, key string) string {
	meant := advice.OurName(kind, key)
	for _, listed := range slices.Sorted(maps.Keys(l)) {
		if meant != "" && meant == advice.OurName(kind, listed) {
			return ". Did you mean " + listed + "?"
		}
	}
	if kind.Broker == resource.Kafka && kind.Known(resource.ConfigPrefix+key) != nil {
		return ". Indent it under the topic's settings"
	}
	return ""
}
