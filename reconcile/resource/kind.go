package resource

import "strings"

// Kafka is the broker family of every service that speaks the Kafka protocol.
const Kafka = "kafka"

// Kind describes one kind of resource.
type Kind struct {
	Name string
	Doc  string
	// Broker is the family of brokers that has this kind.
	Broker string
	// Fields lists the known fields, in the order in which files show them.
	Fields []*Field
	// Other describes a field that Fields does not list, such as a vendor's
	// setting. It returns nil if the kind can have no such field.
	Other func(name string) *Field
	// CheckName says why a name is illegal, or returns nil.
	CheckName func(name string) error
	// Owner names the software that such a resource belongs to by convention, or returns "".
	Owner func(name string) string
	// Fold maps names that the broker will not hold side by side to the same string.
	Fold func(name string) string

	byName map[string]*Field
}

var kinds = []*Kind{Topic}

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
		k.Other = func(string) *Field { return nil }
	}
	if k.Owner == nil {
		k.Owner = func(string) string { return "" }
	}
	if k.Fold == nil {
		k.Fold = func(name string) string { return name }
	}
	return &k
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
func ShortName(field string) string { return strings.TrimPrefix(field, ConfigPrefix) }
