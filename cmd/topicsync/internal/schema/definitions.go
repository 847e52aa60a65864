package schema

import (
	"maps"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

const profileDoc = "Values that several definitions share. A definition's own values win."

// The keys that every kind has, beside its own fields.
var (
	nameKey        = &resource.Field{Name: "name", Doc: "The exact name. It is always text."}
	descriptionKey = &resource.Field{Name: "description", Doc: "A note for people."}
	clustersKey    = &resource.Field{Name: "clusters", Type: resource.Set, Doc: "The clusters that get it. Omitted, each whose path holds the file."}
	overridesKey   = &resource.Field{Name: "overrides", Doc: "What differs on one cluster, under that cluster's name. There, null unsets a field."}
	profileKey     = &resource.Field{Name: "profile", Doc: "The Profile to take values from. With one, null unsets a field."}
	// managingKeys say how a resource is managed, and an override may have them too.
	managingKeys = []*resource.Field{
		{Name: "onDrift", Type: resource.Enum, Choices: []string{string(resource.Propose), string(resource.Revert), string(resource.Ignore)},
			Doc: "What to do about a change made outside Git. Omitted, the cluster's onDrift."},
		{Name: "onRemove", Type: resource.Enum, Choices: []string{"keep", "delete"}, Doc: "What to do when the definition is removed. Omitted, keep."},
		{Name: "adopt", Type: resource.Bool, Doc: "Whether to take over a resource that exists and differs, or has an internal or third-party name."},
		{Name: "managed", Type: resource.Bool, Doc: "With false, the resource is never written to."},
		{Name: "ignoreFields", Type: resource.Set, Doc: "Patterns of fields that are never compared or written."},
	}
)

// namePatterns holds as much of each kind's CheckName as a pattern can say.
var namePatterns = map[*resource.Kind]string{
	resource.Topic:           `^([\w.-]{3,249}|[\w-][\w.-]?|\.[\w-])$`,
	resource.Principal:       `^[^:]+:.`,
	resource.PulsarTenant:    `^[-=:.\w]+$`,
	resource.PulsarNamespace: `^[-=:.\w]+/[-=:.\w]+$`,
	resource.PulsarTopic:     `^((persistent://)?[-=:.\w]+/[-=:.\w]+/)?[^/]+$`,
}

// Definitions returns the JSON Schema of a document in a native definition file.
func Definitions() []byte {
	all := catalog{}
	var documents []*node
	for _, kind := range resource.Kinds() {
		own, layered := layer{all, kind, false}, layer{all, kind, true}
		if documents = append(documents, all.define(kind.Name, own.definition)); !kind.Singleton {
			documents = append(documents, all.define(kind.Name+".withProfile", layered.definition), all.define(resource.ProfileKind+".for"+kind.Name, own.profile))
		}
	}
	all["document"] = anyOf(append(documents, all.define(resource.RuleKind, rule))...)
	root := anyOf(ref("document"), &node{Type: "array", Items: ref("document")}, &node{Type: "null"})
	root.Title, root.Definitions = "topicsync definitions", all
	return root.encode()
}

// catalog holds the schemas that others refer to.
type catalog map[string]*node

// define builds a schema at its first use, and refers to it. It may refer to itself.
func (c catalog) define(name string, build func() *node) *node {
	if _, started := c[name]; !started {
		c[name] = nil
		c[name] = build()
	}
	return ref(name)
}

// layer describes a kind's fields at one place in a file.
type layer struct {
	catalog
	kind *resource.Kind
	// nullable says that the layer lies over another, so null can unset a field.
	nullable bool
}

func (l layer) definition() *node {
	n := document(l.values(), l.kind.Name, l.kind.Doc)
	n.Properties[nameKey.Name].Pattern = namePatterns[l.kind]
	if l.kind.Singleton {
		delete(n.Properties, nameKey.Name)
		n.Required = []string{"kind"}
	}
	l.addManaging(n)
	n.Properties[clustersKey.Name] = clusters()
	override := layer{l.catalog, l.kind, true}.override
	n.Properties[overridesKey.Name] = &node{Description: overridesKey.Doc, Type: mapOrNothing, Others: l.define(l.kind.Name+".override", override)}
	if l.nullable {
		n.Required = append(n.Required, profileKey.Name)
	}
	return n
}

func clusters() *node {
	n := textOrList().described(clustersKey.Doc)
	n.MinItems, n.Pattern = 1, `[^\s,]`
	return n
}

func description() *node {
	return &node{Description: descriptionKey.Doc, Type: []string{"string", "number", "boolean", "null"}}
}

func (l layer) profile() *node { return document(l.values(), resource.ProfileKind, profileDoc) }

// document adds a kind and a name to an object.
func document(n *node, kind, doc string) *node {
	n.Title, n.Description, n.Required = kind, doc, []string{"kind", nameKey.Name}
	n.Properties["kind"] = &node{Description: doc, Type: "string", Const: kind}
	n.Properties[nameKey.Name] = word().described(nameKey.Doc)
	return n
}

func (l layer) override() *node {
	n := l.values()
	n.Type = mapOrNothing
	l.addManaging(n)
	return n
}

func (l layer) addManaging(n *node) {
	for _, key := range managingKeys {
		n.Properties[key.Name] = l.define(key.Name, func() *node { return valueOf(key) })
	}
	if l.kind.Singleton {
		n.Properties["onRemove"] = choice([]string{"keep"}).described("It cannot be deleted.")
	} else {
		n.Properties[profileKey.Name] = word().described(profileKey.Doc)
	}
}

// values holds the kind's top-level fields and sections.
func (l layer) values() *node {
	n := object()
	n.Properties[descriptionKey.Name] = description()
	for _, field := range l.kind.Fields {
		if section, _, nested := strings.Cut(field.Name, "."); nested {
			n.Properties[section] = l.section(section)
		} else {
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
