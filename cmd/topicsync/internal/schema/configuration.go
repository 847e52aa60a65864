package schema

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"time"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/reconcile/resource"
)

// setting is one key of the configuration, as its struct field describes it.
type setting struct {
	name string
	kind reflect.Type
	tag  reflect.StructTag
}

func settingsOf(t reflect.Type) []setting {
	var all []setting
	for _, field := range reflect.VisibleFields(t) {
		if name := field.Tag.Get("yaml"); name != "" {
			all = append(all, setting{name, pointee(field.Type), field.Tag})
		}
	}
	return all
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// field describes a single value as definitions would, since the two are parsed alike.
func (s setting) field() *resource.Field {
	switch choices, isEnum := s.tag.Lookup("enum"); {
	case isEnum:
		return &resource.Field{Type: resource.Enum, Choices: strings.Split(choices, ",")}
	case s.kind == reflect.TypeFor[config.Bytes]():
		return &resource.Field{Type: resource.Size, Range: &resource.Range{Min: 1, Max: math.MaxInt64}}
	case s.kind.Kind() == reflect.Int:
		return &resource.Field{Type: resource.Integer, Range: &resource.Range{Max: math.MaxInt32}}
	case s.kind.Kind() == reflect.Bool:
		return &resource.Field{Type: resource.Bool}
	case s.kind.Kind() == reflect.Slice:
		return &resource.Field{Type: resource.Set}
	}
	return &resource.Field{}
}

func (s setting) isDuration() bool { return s.kind == reflect.TypeFor[time.Duration]() }

func (s setting) isListOfMaps() bool {
	return s.kind.Kind() == reflect.Slice && s.kind.Elem().Kind() == reflect.Struct
}

// requiredKeys lists what each map must have, by its dotted key.
var requiredKeys = map[string][]string{
	"":                             {"repo", "clusters"},
	"repo":                         {"url"},
	"clusters.NAME.pulsar":         {"url"},
	"clusters.NAME.schemaRegistry": {"url"},
	"clusters.NAME.connect.NAME":   {"url"},
	"clusters.NAME.freeze":         {"from", "for"},
	"clusters.NAME.after":          {"cluster"},
}

const clusterKey = "clusters.NAME"

// Configuration returns the JSON Schema of the configuration file.
func Configuration() []byte {
	root := mapOf("", reflect.TypeFor[config.Config]())
	root.Title = "topicsync configuration"
	root.PatternProperties = map[string]*node{"^x-": {Description: "Skipped: a place for YAML anchors."}}
	root.Definitions = map[string]*node{"variable": {Description: "Filled in from the environment.", Type: "string", Pattern: `\$\{[A-Za-z_]\w*\}`}}
	clusters := root.Properties["clusters"]
	clusters.Type, clusters.MinProperties, clusters.PropertyNames = "object", 1, &node{Pattern: `^\w[\w.-]{0,99}$`}
	return root.encode()
}

func mapOf(key string, t reflect.Type) *node {
	n := object()
	for _, s := range settingsOf(t) {
		n.Properties[s.name] = s.schema(strings.TrimPrefix(key+"."+s.name, "."))
		if key == clusterKey && isBroker(s.name) {
			n.OneOf = append(n.OneOf, &node{Required: []string{s.name}})
		}
	}
	if key == clusterKey+".kafka" {
		n.AnyOf = []*node{{Required: []string{"brokers"}}, {Required: []string{"propertiesFile"}}}
	}
	if n.Required = requiredKeys[key]; n.Required == nil && n.OneOf == nil && n.AnyOf == nil {
		n.Type = mapOrNothing
	}
	return n
}

func isBroker(name string) bool {
	for _, kind := range resource.Kinds() {
		if kind.Broker == name {
			return true
		}
	}
	return false
}

func (s setting) schema(key string) *node {
	var n *node
	switch field := s.field(); {
	case s.tag.Get("is") == "switch":
		n = anyOf(mapOf(key, s.kind), valueOf(&resource.Field{Type: resource.Bool}), ref("variable"))
	case s.kind.Kind() == reflect.Struct:
		n = mapOf(key, s.kind)
	case s.kind.Kind() == reflect.Map:
		n = &node{Type: mapOrNothing, Others: setting{kind: pointee(s.kind.Elem())}.schema(key + ".NAME")}
	case s.isListOfMaps():
		n = &node{Type: []string{"array", "null"}, Items: mapOf(key, s.kind.Elem())}
	case s.isDuration():
		n = anyOf(&node{Type: []string{"integer", "string"}, Pattern: exactly("0|" + withTime), Minimum: new(int64(0)), Maximum: new(int64(0))}, ref("variable"))
	case field.Type == resource.Set:
		n = &node{Type: []string{"array", "string", "number", "boolean", "null"}, Items: text()}
	case field.Type == resource.Text:
		n = text()
	default:
		n = anyOf(valueOf(field), ref("variable"))
	}
	if value, has := s.tag.Lookup("default"); has {
		if n.Default = value; s.kind.Kind() == reflect.Int || s.kind.Kind() == reflect.Bool {
			n.Default = json.RawMessage(value)
		}
	}
	return n.described(s.tag.Get("doc"))
}
