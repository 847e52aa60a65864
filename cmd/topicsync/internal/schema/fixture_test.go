package schema

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

func compile(t *testing.T, text []byte) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

// conforms reads YAML as an editor does, with numbers and booleans typed.
func conforms(schema *jsonschema.Schema, text string) error {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	if value, err = jsonschema.UnmarshalJSON(bytes.NewReader(encoded)); err != nil {
		panic(err)
	}
	return schema.Validate(value)
}

// corpus is documents by verdict. Those beyond a schema are keyed by the reason: it takes them, and topicsync does not.
type corpus struct {
	good, bad []string
	beyond    map[string]string
}

func (c corpus) check(t *testing.T, schema *jsonschema.Schema, errorsIn func(string) []string) {
	expect := func(text string, wantSchema, wantProduct bool) {
		t.Helper()
		if err := conforms(schema, text); (err == nil) != wantSchema {
			t.Errorf("%s\nthe schema should take it: %t, and says: %.300v", text, wantSchema, err)
		}
		if found := errorsIn(text); (len(found) == 0) != wantProduct {
			t.Errorf("%s\ntopicsync should take it: %t, and says: %q", text, wantProduct, found)
		}
	}
	for _, text := range c.good {
		expect(text, true, true)
	}
	for _, text := range c.bad {
		expect(text, false, false)
	}
	for _, text := range c.beyond {
		expect(text, true, false)
	}
}

func TestNoObjectTakesUntypedFields(t *testing.T) {
	for name, text := range map[string][]byte{"definitions": Definitions(), "config": Configuration()} {
		var root any
		if err := json.Unmarshal(text, &root); err != nil {
			t.Fatal(err)
		}
		objects := 0
		walk(root, func(n map[string]any) {
			types, _ := json.Marshal(n["type"])
			if bytes.HasPrefix(bytes.TrimPrefix(types, []byte("[")), []byte(`"object"`)) {
				objects++
				if _, typed := n["additionalProperties"].(map[string]any); !typed && n["additionalProperties"] != false {
					t.Errorf("%s: this takes anything: %.200v", name, n)
				}
			}
		})
		if objects < 5 {
			t.Errorf("%s: found only %d objects", name, objects)
		}
	}
}

func walk(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value)
		for _, inner := range value {
			walk(inner, visit)
		}
	case []any:
		for _, inner := range value {
			walk(inner, visit)
		}
	}
}
