package schema

import (
	"maps"
	"slices"
	"strings"

	"topicsync/gitsource/manifest"
	"topicsync/reconcile/resource"
)

const profileDoc = "Values that several definitions share. A definition's own values win."

var keys = manifest.NativeKeys()

// namePatterns holds as much of each kind's CheckName as a pattern can say.
var namePatterns = map[*resource.Kind]string{
	resource.Topic:           `^([\w.-]{3,249}|[\w-][\w.-]?|\.[\w-])$`,
	resource.Principal:       `^[^:]+:.`,
	resource.Credential:      `^User:\w[\w.@+-]{0,199}$`,
	resource.Connector:       `^[^/\\%]+$`,
	resource.PulsarTenant:    `^[-=:.\w]+$`,
	resource.PulsarNamespace: `^[-=:.\w]+/[-=:.\w]+$`,
	resource.PulsarTopic:     `^((persistent://)?[-=:.\w]+/[-=:.\w]+/)?[^/]+$`,
}

// Definitions returns the JSON Schema of a document in a native definition file.
func Definitions() []byte {
	all := named{}
	var documents []*node
	for _, kind := range resource.Kinds() {
		own, layered := layer{all, kind, false}, layer{all, kind, true}
		if documents = append(documents, all.define(kind.Name, own.definition)); !kind.Singleton {
			documents = append(documents, all.define(kind.Name+".withProfile", layered.definition), all.define(resource.ProfileKind+".for"+kind.Name, own.profile))
		}
	}
	all["document"] = anyOf(append(documents, all.define(resource.RuleKind, rule), all.define(resource.TeamKind, team))...)
	root := anyOf(ref("document"), &node{Type: "array", Items: ref("document")}, &node{Type: "null"})
	root.Title, root.Definitions = "topicsync definitions", all
	return root.encode()
}

// named holds the schemas that others refer to.
type named map[string]*node

// define builds a schema at its first use, and refers to it. It may refer to itself.
func (n named) define(name string, build func() *node) *node {
	if _, started := n[name]; !started {
		n[name] = nil
		n[name] = build()
	}
	return ref(name)
}

// layer describes a kind's fields at one place in a file.
type layer struct {
	named
	kind *resource.Kind
	// nullable says that the layer lies over another, so null can unset a field.
	nullable bool
}

func (l layer) definition() *node {
	n := document(l.values(), l.kind.Name, l.kind.Doc)
	n.Properties[keys.Name.Name].Pattern = namePatterns[l.kind]
	if l.kind.Singleton {
		delete(n.Properties, keys.Name.Name)
		n.Required = []string{"kind"}
	}
	l.addManaging(n)
	n.Properties[keys.Clusters.Name] = clusters()
	override := layer{l.named, l.kind, true}.override
	n.Properties[keys.Overrides.Name] = &node{Description: keys.Overrides.Doc, Type: mapOrNothing, Others: l.define(l.kind.Name+".override", override)}
	if l.nullable {
		n.Required = append(n.Required, keys.Profile.Name)
	}
	return n
}

func references() *node {
	item := object()
	item.Required = []string{"name", "subject"}
	item.Properties["name"], item.Properties["subject"], item.Properties["version"] = word(), word(), &node{Type: "integer", Minimum: new(int64(1))}
	return &node{Type: []string{"array", "null"}, Items: item}
}

func clusters() *node {
	n := textOrList().described(keys.Clusters.Doc)
	n.MinItems, n.Pattern = 1, `[^\s,]`
	return n
}

func description() *node {
	return &node{Description: keys.Description.Doc, Type: []string{"string", "number", "boolean", "null"}}
}

func (l layer) profile() *node {
	n := document(l.values(), resource.ProfileKind, profileDoc)
	n.Properties[keys.Overrides.Name] = &node{Description: keys.Overrides.Doc, Type: mapOrNothing, Others: l.define(l.kind.Name+".profileOverride", func() *node {
		override := layer{l.named, l.kind, true}.values()
		override.Type = mapOrNothing
		return override
	})}
	return n
}

// document adds a kind and a name to an object.
func document(n *node, kind, doc string) *node {
	n.Title, n.Description, n.Required = kind, doc, []string{"kind", keys.Name.Name}
	n.Properties["kind"] = &node{Description: doc, Type: "string", Const: kind}
	n.Properties[keys.Name.Name] = word().described(keys.Name.Doc)
	return n
}

func (l layer) override() *node {
	n := l.values()
	n.Type = mapOrNothing
	l.addManaging(n)
	return n
}

func (l layer) addManaging(n *node) {
	for _, key := range keys.Managing {
		n.Properties[key.Name] = l.define(key.Name, func() *node { return valueOf(key) })
	}
	for _, key := range keys.Of(l.kind) {
		if n.Properties[key.Name] = word().described(key.Doc); key.Type == resource.Set {
			n.Properties[key.Name] = anyOf(textOrList(), &node{Type: "null"}).described(key.Doc)
		}
	}
	if l.kind.Singleton {
		n.Properties["onRemove"] = choice([]string{"keep"}).described("It cannot be deleted.")
	} else {
		n.Properties[keys.Profile.Name] = word().described(keys.Profile.Doc)
	}
}

// values holds the kind's top-level fields and sections.
func (l layer) values() *node {
	n := object()
	n.Properties[keys.Description.Name] = description()
	for _, field := range l.kind.Fields {
		if section, _, nested := strings.Cut(field.Name, "."); nested {
			n.Properties[section] = l.section(section)
		} else if field.Type == resource.ReferenceList {
			n.Properties[field.Name] = references().described(field.Doc)
		} else if field.Type != resource.Long {
			n.Properties[field.Name] = l.field(field)
		}
	}
	if l.kind == resource.Principal {
		n.Properties["acls"] = l.define("Principal.acls", acls)
	}
	for _, entries := range l.kind.Maps {
		n.Properties[entries.Name] = &node{Description: entries.Doc, Type: mapOrNothing, Others: l.field(entries)}
	}
	return n
}

func (l layer) field(f *resource.Field) *node {
	value := l.define(l.kind.Name+"."+f.Name, func() *node { return valueOf(f) })
	if l.nullable {
		return anyOf(value, &node{Type: "null"})
	}
	return value
}

func (l layer) nameFor(part string) string {
	if l.nullable {
		return l.kind.Name + "." + part + ".orNull"
	}
	return l.kind.Name + "." + part
}

// section holds the fields under a dotted path, by their dotted keys and as nested maps. Where vendors'
// settings are allowed, nested maps are left to those, since hundreds of settings would swamp an editor.
func (l layer) section(path string) *node {
	return l.define(l.nameFor(path+".map"), func() *node {
		n, isOpen := object(), l.kind.Other(path+".vendor") != nil
		for _, field := range l.kind.Fields {
			key, within := strings.CutPrefix(field.Name, path+".")
			if !within {
				continue
			}
			n.Properties[key] = l.field(field)
			for i, r := range key {
				if inner := path + "." + key[:i]; r == '.' && !isOpen && l.kind.Known(inner) == nil {
					n.Properties[key[:i]] = l.section(inner)
				}
			}
		}
		if strings.Contains(path, ".") {
			n.MinProperties = 1
		} else {
			n.Type, n.Description = mapOrNothing, "Removing one of these resets it."
		}
		if isOpen {
			l.open(n, path)
		}
		return n
	})
}

// vendorEndings are the last words by which a kind may type a setting that it does not list.
var vendorEndings = map[string]string{"ms": `(^|\.)ms$`, "bytes": `(^|\.)bytes$`}

// open lets a section hold vendors' settings too.
func (l layer) open(n *node, path string) {
	n.PropertyNames, n.PatternProperties = &node{Pattern: `^[\w-]+(\.[\w-]+)*$`}, map[string]*node{}
	vendor := func(ending string) *node {
		field := *l.kind.Other(path + ".vendor." + ending)
		field.Name, field.Doc = "vendor."+ending, "A setting that topicsync does not know, so the broker decides."
		return l.field(&field)
	}
	for _, ending := range slices.Sorted(maps.Keys(vendorEndings)) {
		n.PatternProperties[vendorEndings[ending]] = vendor(ending)
	}
	n.Others = anyOf(vendor("other"), l.define(l.nameFor("vendor.map"), func() *node {
		nested := &node{Type: "object", MinProperties: 1}
		l.open(nested, path)
		return nested
	}))
}
