package native

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/acl"
	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// managingInFileOrder starts with the keys that decide whether the resource is touched at all.
var managingInFileOrder = func() []*document.ManagingKey {
	first := []*document.ManagingKey{document.Managed, document.Adopt}
	return append(first, slices.DeleteFunc(slices.Clone(document.ManagingKeys), func(key *document.ManagingKey) bool { return slices.Contains(first, key) })...)
}()

// Heading is what a document says beside its definition. With nil Clusters, it is for all.
type Heading struct {
	Description, Profile string
	Clusters             []string
}

// RenderProfile writes a profile for a kind.
func RenderProfile(name string, kind *resource.Kind, fields resource.Fields) []byte {
	out := bytes.NewBuffer(Render(resource.Definition{Key: resource.Key{Kind: resource.ProfileKind, Name: name}}, Heading{}))
	renderFields(out, kind, fields)
	return out.Bytes()
}

// Render writes one document.
func Render(def resource.Definition, h Heading) []byte {
	var out bytes.Buffer
	line := func(key string, value any) { fmt.Fprintf(&out, "%s: %v\n", key, value) }
	line("kind", yamldoc.Value{Text: def.Kind})
	if !document.IsSingleton(def.Kind) {
		line(NameKey.Name, yamldoc.Value{Text: def.Name})
	}
	if description := strings.Join(strings.Fields(h.Description), " "); description != "" {
		line(DescriptionKey.Name, yamldoc.Value{Text: description})
	}
	if h.Clusters != nil {
		line(ClustersKey.Name, yamldoc.Value{IsList: true, Items: h.Clusters})
	}
	if h.Profile != "" {
		line(ProfileKey.Name, yamldoc.Value{Text: h.Profile})
	}
	for _, key := range managingInFileOrder {
		if value, needed := key.Of(def); needed {
			line(key.Name, value)
		}
	}
	if kind := resource.KindNamed(def.Kind); kind != nil {
		acl.RenderNative(&out, def.Fields)
		renderFields(&out, kind, def.Fields)
	}
	return out.Bytes()
}

func renderFields(out *bytes.Buffer, kind *resource.Kind, fields resource.Fields) {
	var open yamldoc.Path
	for _, name := range inFileOrder(kind, fields) {
		field := kind.Field(name)
		text, err := field.Parse(fields[name])
		if err != nil || field.Entry || field.Type == resource.Long || !isWritable(kind, name) {
			continue
		}
		parent, key := place(name)
		path := parent.Join(document.KeysOf(field, key)...)
		for depth, key := range path {
			label := strings.Repeat("  ", depth) + yamldoc.Value{Text: key}.String()
			if depth == len(path)-1 {
				fmt.Fprintf(out, "%s: %v\n", label, document.Spell(field, text, nil))
			} else if depth >= len(open) || !slices.Equal(open[:depth+1], path[:depth+1]) {
				out.WriteString(label + ":\n")
			}
		}
		open = path[:len(path)-1]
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
	if section, _, _ := strings.Cut(name, "."); isOpenMap(kind, section) {
		return kind.Other(name) != nil
	}
	return kind.Known(name) != nil || kind.Other(name) != nil && advice.SettingName.MatchString(name) && advice.MistakenSetting(kind, name) == nil
}
