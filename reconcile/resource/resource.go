// Package resource is the broker-neutral model. A resource is a kind, a name
// and a flat map of typed fields; a kind is described once, and validation,
// comparison and the data guard all derive from that description.
package resource

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Key identifies a resource within one cluster.
type Key struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (k Key) String() string { return k.Kind + " " + k.Name }

// Compare orders keys by kind, then name.
func (k Key) Compare(other Key) int {
	if k.Kind != other.Kind {
		return strings.Compare(k.Kind, other.Kind)
	}
	return strings.Compare(k.Name, other.Name)
}

// SortedKeys returns a map's keys in order, so that nothing depends on map order.
func SortedKeys[V any](m map[Key]V) []Key {
	return slices.SortedFunc(maps.Keys(m), Key.Compare)
}

// Value is a field's value in the broker's units. The zero Value is unset,
// which differs from the empty string; in JSON it is null.
type Value struct {
	Text  string
	IsSet bool
}

// Of returns a set value.
func Of(text string) Value { return Value{Text: text, IsSet: true} }

// MarshalJSON writes a string, or null when unset.
func (v Value) MarshalJSON() ([]byte, error) {
	if !v.IsSet {
		return []byte("null"), nil
	}
	return json.Marshal(v.Text)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value{IsSet: string(data) != "null"}
	return json.Unmarshal(data, &v.Text)
}

// Fields holds the fields that are set, such as "partitions" or "config.retention.ms".
type Fields map[string]string

// Get returns the named value, unset if it is missing.
func (f Fields) Get(name string) Value {
	text, ok := f[name]
	return Value{Text: text, IsSet: ok}
}

// Equal is quick for two that are the same map, as they are for nearly everything in sync.
func (f Fields) Equal(other Fields) bool {
	return reflect.ValueOf(f).UnsafePointer() == reflect.ValueOf(other).UnsafePointer() || maps.Equal(f, other)
}

// Put stores a value, or removes the field if the value is unset.
func (f Fields) Put(name string, v Value) {
	if v.IsSet {
		f[name] = v.Text
	} else {
		delete(f, name)
	}
}

// Values is a change to some fields: an unset value resets its field.
type Values map[string]Value

// Names returns the field names in order.
func (v Values) Names() []string { return slices.Sorted(maps.Keys(v)) }

// Fields returns the values that are set.
func (v Values) Fields() Fields {
	fields := Fields{}
	for name, value := range v {
		fields.Put(name, value)
	}
	return fields
}

// Exists names the field that stands for the resource itself, so that creation
// and deletion are compared, recorded and reviewed like any other change.
const Exists = "exists"

// The two values of the Exists field.
var (
	Present = Of("true")
	Absent  = Of("false")
)
