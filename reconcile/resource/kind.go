package resource

import "strings"

// Kafka is the broker family of every service that speaks the Kafka protocol.
const Kafka = "kafka"

// Kind describes one kind of resource. In those that Kinds returns, no function is nil.
type Kind struct {
	Name string
	Doc  string
	// Broker is the family of brokers that has this kind.
	Broker string
	// Setting is the key that a cluster's configuration must have for it, if there is one.
	Setting string

	// Its fields.

	// Fields lists the known fields, in the order in which files show them.
	Fields []*Field
	// Maps lists the sections whose keys are the user's own, such as roles. Each
	// describes its entries, and Other answers for the field "<Name>.<key>".
	Maps []*Field
	// Other describes a field that Fields does not list, such as a vendor's
	// setting. It returns nil if the kind can have no such field.
	Other func(name string) *Field
	// Refuses says why a field never belongs in a definition, or returns "". It reads on from the field's name.
	Refuses func(field string) string

	// Its names.

	// Normalize returns the full form of a name, which is the one that CheckName takes.
	Normalize func(name string) string
	// CheckName says why a name is illegal, or returns nil.
	CheckName func(name string) error
	// Fold maps names that the broker will not hold side by side to the same string.
	Fold func(name string) string
	// Owner names the software that such a resource belongs to by convention, or returns "".
	Owner func(name string) string

	// How its resources come and go.

	// Needs returns what a resource with some values may depend on. It waits for those of them that Git defines.
	Needs func(Fields) []Key
	// Piecemeal kinds are created bare and then given their fields, so a creation can be half done.
	Piecemeal bool
	// Notional kinds are nothing but their fields: one with none is empty, not deleted.
	Notional bool
	// Singleton kinds have one resource on each cluster, which bears the cluster's
	// name, and is never created, deleted or out of scope.
	Singleton bool

	byName map[string]*Field
}

var kinds = []*Kind{Topic, Principal, BrokerConfig, Credential, Schema, Connector, PulsarTenant, PulsarNamespace, PulsarTopic}

// Kinds returns every kind, parents before their children.
func Kinds() []*Kind { return kinds }

// KindNamed returns the kind of that name, or nil.
func KindNamed(name string) *Kind {
	for _, kind := range kinds {
		if kind.Name == name {
			return kind
		}
	}
	return nil
}

// describe indexes a kind and fills in the rules that it leaves out.
func describe(k Kind) *Kind {
	k.byName = make(map[string]*Field, len(k.Fields))
	for _, field := range k.Fields {
		k.byName[field.Name] = field
	}
	if k.Other == nil {
		k.Other = mapEntries(k.Maps)
	}
	if k.Normalize == nil {
		k.Normalize = func(name string) string { return name }
	}
	if k.Refuses == nil {
		k.Refuses = func(string) string { return "" }
	}
	if k.Owner == nil {
		k.Owner = func(string) string { return "" }
	}
	if k.Needs == nil {
		k.Needs = func(Fields) []Key { return nil }
	}
	if k.Fold == nil {
		k.Fold = func(name string) string { return name }
	}
	return &k
}

func mapEntries(sections []*Field) func(name string) *Field {
	return func(name string) *Field {
		for _, section := range sections {
			if key, ok := strings.CutPrefix(name, section.Name+"."); ok && key != "" {
				entry := *section
				entry.Name = name
				return &entry
			}
		}
		return nil
	}
}

// Unconfigured says why a cluster whose configuration lacks the Setting cannot have such a resource.
func (k *Kind) Unconfigured() string {
	return "this cluster's configuration has no " + k.Setting + ". Add that, or name the definition's clusters with clusters:"
}

// Known returns the listed field of that name, or nil.
func (k *Kind) Known(name string) *Field { return k.byName[name] }

var existsField = &Field{Name: Exists, Type: Bool}

// Field describes any field. One that the kind knows nothing about is plain text.
func (k *Kind) Field(name string) *Field {
	if field := k.byName[name]; field != nil {
		return field
	}
	if name == Exists {
		return existsField
	}
	if field := k.Other(name); field != nil {
		return field
	}
	return &Field{Name: name}
}

// ConfigPrefix starts the name of every field that files write under "config:".
const ConfigPrefix = "config."

// ShortName is a field's name as people say it: "retention.ms" for "config.retention.ms".
func ShortName(field string) string {
	if entry, ok := strings.CutPrefix(field, ACLPrefix); ok {
		return "ACL " + entry
	}
	return strings.TrimPrefix(field, ConfigPrefix)
}
