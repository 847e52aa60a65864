package providertest

import "topicsync/reconcile/resource"

// texts holds what each case's digests stand for.
var texts = resource.Texts{}

// Text returns the Avro schema that a change by hand is to register.
func Text(value resource.Value) string { return texts[value.Text] }

func schema(schemaType, compatibility, text string) resource.Fields {
	digest, err := resource.SchemaDigest(schemaType, text)
	if err != nil {
		panic(err)
	}
	texts[digest] = text
	fields := resource.Fields{resource.SchemaType: schemaType, resource.SchemaText: digest}
	if compatibility != "" {
		fields[resource.Compatibility] = compatibility
	}
	return fields
}

// order has a type that Avro's own library spells another way.
func order(compatibility, moreFields string) resource.Fields {
	return schema(resource.Avro, compatibility, `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": {"type": "long"}}`+moreFields+"]}\n")
}

var schemaCases = []Case{
	{
		Name:     "Avro gains a field, and a producer adds another",
		Versions: []resource.Fields{order("backward", ""), order("backward", `, {"name": "note", "type": "string", "default": ""}`)},
		Field:    resource.SchemaText,
		Value:    schema(resource.Avro, "", `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"vat","type":"int","default":0}]}`).Get(resource.SchemaText),
	},
	{
		Name:     "a level is lifted for the version that needs that, set again and reset",
		Versions: []resource.Fields{order("full", ""), order("none", `, {"name": "due", "type": "long"}`), order("forward_transitive", `, {"name": "due", "type": "long"}`), order("", `, {"name": "due", "type": "long"}`)},
		Field:    resource.Compatibility, Value: resource.Of("full"),
	},
	{
		Name: "Protobuf gains a field",
		Versions: []resource.Fields{
			schema(resource.Protobuf, "backward", "syntax = \"proto3\";\nmessage Order {\n  int64 id = 1;\n}\n"),
			schema(resource.Protobuf, "backward", "syntax = \"proto3\";\nmessage Order {\n  int64 id = 1;\n  string note = 2;\n}\n"),
		},
		Field: resource.Compatibility, Value: resource.Of("forward"),
	},
	{
		Name: "a JSON Schema gains a title, and is deleted by hand",
		Versions: []resource.Fields{
			schema(resource.JSONSchema, "", `{"type": "object", "properties": {"id": {"type": "integer"}}}`),
			schema(resource.JSONSchema, "", `{"title": "Order", "type": "object", "properties": {"id": {"type": "integer"}}}`),
		},
		Field: resource.Exists, Value: resource.Absent,
	},
}
