package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Render writes a definition as one native document, in units for people.
// It leaves out any field that it could not read back.
func Render(def resource.Definition) []byte { return render(def, nil) }

func render(def resource.Definition, clusters []string) []byte {
	var out bytes.Buffer
	line := func(key string, value any) { fmt.Fprintf(&out, "%s: %v\n", key, value) }
	line("kind", yamldoc.Value{Text: def.Kind})
	line("name", yamldoc.Value{Text: def.Name})
	if clusters != nil {
		line("clusters", yamldoc.Value{IsList: true, Items: clusters})
	}
	if def.Unmanaged {
		line("managed", false)
	}
	if def.Adopt != nil {
		line("adopt", *def.Adopt)
	}
	if def.OnDrift != "" {
		line("onDrift", def.OnDrift)
	}
	if def.DeleteOnRemove {
		line("onRemove", "delete")
	}
	if len(def.IgnoreFields) > 0 {
		line("ignoreFields", yamldoc.Value{IsList: true, Items: def.IgnoreFields})
	}
	if kind := resource.KindNamed(def.Kind); kind != nil {
		renderFields(&out, kind, def.Fields)
	}
	return out.Bytes()
}

func renderFields(out *bytes.Buffer, kind *resource.Kind, fields resource.Fields) {
	open := ""
	for _, name := range inFileOrder(kind, fields) {
		field := kind.Field(name)
		text, err := field.Parse(fields[name])
		if err != nil || !isWritable(kind, name) {
			continue
		}
		parent, key := nativePlace(name)
		if parent != nil {
			if parent[0] != open {
				open = parent[0]
				out.WriteString(open + ":\n")
			}
			out.WriteString("  ")
		}
		fmt.Fprintf(out, "%v: %v\n", yamldoc.Value{Text: key}, spell(field, text, nil))
	}
}

// inFileOrder sorts names by the kind's order of top-level keys, then alphabetically.
func inFileOrder(kind *resource.Kind, fields resource.Fields) []string {
	keys := valueKeys(kind)
	rank := func(name string) int {
		key, _, _ := strings.Cut(name, ".")
		return slices.Index(keys, key)
	}
	return slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})
}

func isWritable(kind *resource.Kind, name string) bool {
	return kind.Known(name) != nil || kind.Other(name) != nil && settingName.MatchString(name) && mistakenSetting(kind, name) == nil
}
