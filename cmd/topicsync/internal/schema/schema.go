// Package schema describes definitions and the configuration to editors, as
// JSON Schema, and to people, as the reference page. Both come from the kinds'
// descriptions and the configuration's structs, so neither is kept by hand.
package schema

import (
	"bytes"
	"encoding/json"
)

// Draft 7 is the one that every editor takes.
const dialect = "http://json-schema.org/draft-07/schema#"

// node is a schema, or a part of one.
type node struct {
	Dialect     string `json:"$schema,omitempty"`
	Ref         string `json:"$ref,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	// Type is a name or a list of them.
	Type      any      `json:"type,omitempty"`
	Const     string   `json:"const,omitempty"`
	Enum      []string `json:"enum,omitempty"`
	Default   any      `json:"default,omitempty"`
	Pattern   string   `json:"pattern,omitempty"`
	MinLength int      `json:"minLength,omitempty"`
	Minimum   *int64   `json:"minimum,omitempty"`
	Maximum   *int64   `json:"maximum,omitempty"`

	Items    *node `json:"items,omitempty"`
	MinItems int   `json:"minItems,omitempty"`

	Required          []string         `json:"required,omitempty"`
	MinProperties     int              `json:"minProperties,omitempty"`
	Properties        map[string]*node `json:"properties,omitempty"`
	PatternProperties map[string]*node `json:"patternProperties,omitempty"`
	PropertyNames     *node            `json:"propertyNames,omitempty"`
	// Others is false, or the schema of the entries that Properties does not list.
	Others any `json:"additionalProperties,omitempty"`

	AnyOf       []*node          `json:"anyOf,omitempty"`
	OneOf       []*node          `json:"oneOf,omitempty"`
	Definitions map[string]*node `json:"definitions,omitempty"`
}

// object accepts no key but those that are added to it.
func object() *node {
	return &node{Type: "object", Properties: map[string]*node{}, Others: false}
}

// mapOrNothing is the type of a key whose entries may all be commented out.
var mapOrNothing = []string{"object", "null"}

func anyOf(choices ...*node) *node { return &node{AnyOf: choices} }

func ref(name string) *node { return &node{Ref: "#/definitions/" + name} }

func (n *node) described(description string) *node {
	n.Description = description
	return n
}

func (n *node) encode() []byte {
	n.Dialect = dialect
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(n); err != nil {
		panic(err) // a node holds nothing that JSON cannot
	}
	return out.Bytes()
}
