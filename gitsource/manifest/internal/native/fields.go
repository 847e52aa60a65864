package native

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/acl"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

func place(field string) (yamldoc.Path, string) {
	if section, key, nested := strings.Cut(field, "."); nested {
		return yamldoc.Path{section}, key
	}
	return nil, field
}

// valueKeys returns the top-level keys that hold a kind's fields.
func valueKeys(kind *resource.Kind) []string {
	var keys []string
	if kind == resource.Principal {
		keys = append(keys, acl.Key)
	}
	for _, field := range slices.Concat(kind.Fields, kind.Maps) {
		if key, _, _ := strings.Cut(field.Name, "."); !slices.Contains(keys, key) && field.Type != resource.Long {
			keys = append(keys, key)
		}
	}
	return keys
}

func isSection(kind *resource.Kind, key string) bool {
	return !strings.Contains(key, ".") && slices.ContainsFunc(kind.Fields, func(f *resource.Field) bool {
		return strings.HasPrefix(f.Name, key+".")
	})
}

// isOpenMap reports whether the keys beneath a key are the user's own, such as roles.
func isOpenMap(kind *resource.Kind, key string) bool {
	return slices.ContainsFunc(kind.Maps, func(f *resource.Field) bool { return f.Name == key })
}

func readValues(r *document.Reader, e yamldoc.Entry) bool {
	key := e.Key.Text
	switch field := r.Kind.Known(key); {
	case field != nil && field.Type == resource.Long:
		r.Fail(e.Key.Line, "a schema is kept in a file of its own. Name that with file:")
	case field != nil && field.Type == resource.ReferenceList:
		readReferences(r, e)
	case field != nil && !strings.Contains(key, "."):
		r.Value(field, e)
	case key == acl.Key && r.Kind == resource.Principal:
		acl.Native.Read(r, &yamldoc.Node{Kind: yamldoc.Map, Entries: []yamldoc.Entry{e}})
	case isSection(r.Kind, key):
		r.Section(key+".", e)
	case isOpenMap(r.Kind, key):
		r.OpenMap(key+".", e)
	default:
		return false
	}
	return true
}
