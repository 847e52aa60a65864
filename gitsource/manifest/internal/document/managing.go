package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// ManagingKey says how a resource is managed, whatever its kind. An override may have one too.
type ManagingKey struct {
	resource.Field
	// Only is the one kind that has it, if not all do.
	Only *resource.Kind
	// Annotation stands for it in another tool's document, after our prefix, if anything does.
	Annotation string
	// Of returns the value that a definition has, and whether that needs writing.
	Of func(def resource.Definition) (yamldoc.Value, bool)
	// apply gives a definition a canonical value.
	apply func(def *resource.Definition, v yamldoc.Value)
}

// ManagingKeys is the one list of them. Reading, annotations, Render, the JSON Schema and the reference follow from it.
var ManagingKeys = []*ManagingKey{onDrift, OnRemove, Adopt, Managed, ignoreFields, readers, writers, Source}

var (
	onDrift = &ManagingKey{
		Field: resource.Field{
			Name: "onDrift", Type: resource.Enum, Choices: []string{string(resource.Propose), string(resource.Revert), string(resource.Ignore)},
			Doc: "What to do about a change made outside Git. Omitted, the cluster's onDrift.",
		},
		Annotation: "on-drift",
		Of: func(def resource.Definition) (yamldoc.Value, bool) {
			return yamldoc.Value{Text: string(def.OnDrift)}, def.OnDrift != ""
		},
		apply: func(def *resource.Definition, v yamldoc.Value) { def.OnDrift = resource.OnDrift(v.Text) },
	}
	OnRemove = &ManagingKey{
		Field:      resource.Field{Name: "onRemove", Type: resource.Enum, Choices: []string{"keep", "delete"}, Doc: "What to do when the definition is removed. Omitted, keep."},
		Annotation: "on-remove",
		Of: func(def resource.Definition) (yamldoc.Value, bool) {
			return yamldoc.Value{Text: "delete"}, def.DeleteOnRemove && !IsSingleton(def.Kind)
		},
		apply: func(def *resource.Definition, v yamldoc.Value) { def.DeleteOnRemove = v.Text == "delete" },
	}
	Adopt = &ManagingKey{
		Field:      resource.Field{Name: "adopt", Type: resource.Bool, Doc: "Whether to take over a resource that exists and differs, or has an internal or third-party name."},
		Annotation: "adopt",
		Of: func(def resource.Definition) (yamldoc.Value, bool) {
			return truth(def.Adopt != nil && *def.Adopt), def.Adopt != nil
		},
		apply: func(def *resource.Definition, v yamldoc.Value) { def.Adopt = new(v.Text == "true") },
	}
	Managed = &ManagingKey{
		Field:      resource.Field{Name: "managed", Type: resource.Bool, Doc: "With false, the resource is never written to."},
		Annotation: "managed",
		Of:         func(def resource.Definition) (yamldoc.Value, bool) { return truth(false), def.Unmanaged },
		apply:      func(def *resource.Definition, v yamldoc.Value) { def.Unmanaged = v.Text != "true" },
	}
	ignoreFields = &ManagingKey{
		Field:      resource.Field{Name: "ignoreFields", Type: resource.Set, Doc: "Patterns of fields that are never compared or written."},
		Annotation: "ignore-fields",
		Of: func(def resource.Definition) (yamldoc.Value, bool) {
			return yamldoc.Value{IsList: true, Items: def.IgnoreFields}, len(def.IgnoreFields) > 0
		},
		apply: func(def *resource.Definition, v yamldoc.Value) { def.IgnoreFields = v.Items },
	}
)

var (
	readers = listKey(resource.Readers, "Principals that may read it.", func(def *resource.Definition) *[]string { return &def.Readers })
	writers = listKey(resource.Writers, "Principals that may write to it.", func(def *resource.Definition) *[]string { return &def.Writers })
)

// Source names the file with a Schema's text.
var Source = &ManagingKey{
	Field: resource.Field{Name: "file", Doc: "The file that holds it, from this one's folder."}, Only: resource.Schema,
	Of: func(def resource.Definition) (yamldoc.Value, bool) {
		return yamldoc.Value{Text: def.Source}, def.Source != ""
	},
	apply: func(def *resource.Definition, v yamldoc.Value) { def.Source = v.Text },
}

func listKey(name, doc string, list func(*resource.Definition) *[]string) *ManagingKey {
	return &ManagingKey{
		Field: resource.Field{Name: name, Type: resource.Set, Doc: doc}, Only: resource.Topic,
		Of: func(def resource.Definition) (yamldoc.Value, bool) {
			return yamldoc.Value{IsList: true, Items: *list(&def)}, len(*list(&def)) > 0
		},
		apply: func(def *resource.Definition, v yamldoc.Value) { *list(def) = v.Items },
	}
}

func truth(is bool) yamldoc.Value { return yamldoc.Value{Text: strconv.FormatBool(is), Typed: true} }

// Managing reads an entry as that key, whatever the entry's own key is.
func (r *Reader) Managing(key *ManagingKey, e yamldoc.Entry) {
	switch {
	case key == OnRemove && r.Kind.Singleton && strings.EqualFold(strings.TrimSpace(e.Value.Text), "delete"):
		r.Fail(e.Key.Line, "a %s cannot be deleted. Remove this line; to reset a setting, remove its key", r.Kind.Name)
	case key.Only != nil && key.Only != r.Kind:
		r.Fail(e.Key.Line, "only a %s has %s. Remove this line", key.Only.Name, key.Name)
	case key == readers || key == writers:
		r.Layer.managing = append(r.Layer.managing, managingValue{key, yamldoc.Value{IsList: true, Items: readPrincipals(r, e)}})
	case key == ignoreFields:
		patterns := r.List(e)
		r.Layer.managing = append(r.Layer.managing, managingValue{key, yamldoc.Value{IsList: true, Items: patterns}})
		checkIgnoreFields(r, e.Key.Line, patterns)
	default:
		r.Layer.Manage(key, r.Option(e, key.Field))
	}
}

// readPrincipals takes a key with nothing after it for an empty list, as when its last line is commented out.
func readPrincipals(r *Reader, e yamldoc.Entry) (names []string) {
	if e.Value.Null || e.Value.Missing() {
		return nil
	}
	written := []string{e.Value.Text} // a certificate's name has commas
	if e.Value.Kind != yamldoc.Scalar || !r.FilledIn(e.Value) || !strings.Contains(e.Value.Text, "=") {
		written = r.List(e)
	}
	for _, name := range written {
		if err := cmp.Or(resource.Principal.CheckName(name), resource.CheckPrincipalField(name, resource.ACLPrefix, "")); err != nil {
			r.Fail(e.Key.Line, "in %s, %v", e.Key.Text, err)
		} else if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// checkIgnoreFields refuses a misspelt field, since the one meant would be written to.
func checkIgnoreFields(r *Reader, line int, patterns []string) {
	for _, pattern := range patterns {
		covers := func(f *resource.Field) bool { return resource.IgnoresField([]string{pattern}, f.Name) }
		if r.GivesUp(line) || strings.ContainsAny(pattern, "*?") || slices.ContainsFunc(r.Kind.Fields, covers) {
			continue
		}
		if meant := advice.MistakenSetting(r.Kind, pattern); meant != nil {
			r.Fail(line, "ignoreFields has %s, which is not a field. Did you mean %s?", advice.Shown(pattern), meant.Name)
		}
	}
}
