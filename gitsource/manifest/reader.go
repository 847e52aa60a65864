package manifest

import (
	"fmt"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// reader fills one layer at a time from a document's nodes, as a kind describes its fields. Every format reads through it.
type reader struct {
	kind  *resource.Kind
	layer *layer
	// nullable says that the layer lies over another, so null can unset a field.
	nullable bool
	problems []resource.Problem
	gaveUp   bool
	// isPart says that the document adds fields to a resource that another defines.
	isPart bool
	// siblings holds the other resources that the document has parts of.
	siblings []*document
	// skipped is the reason why the document, though it is in a known format, is no definition.
	skipped string
}

func (r *reader) fail(line int, format string, args ...any) {
	problem := newProblem(resource.Error, line, format, args...)
	r.problems = append(r.problems, problem)
	if r.layer != nil && r.layer.failure == nil {
		r.layer.failure = &problem
	}
}

func (r *reader) warn(line int, format string, args ...any) {
	r.problems = append(r.problems, warning(line, format, args...))
}

// maxProblems bounds the work and the output for a document that is nothing but mistakes.
const maxProblems = 200

// overwhelmed reports whether to give up on the layer, which it then fails.
func (r *reader) overwhelmed(line int) bool {
	if len(r.problems) < maxProblems {
		return false
	}
	if !r.gaveUp {
		r.gaveUp = true
		r.fail(line, "this document has more than %d problems, so the rest of it is not read. Fix those first", maxProblems)
	}
	return true
}

// section reads a map of fields whose names share a prefix, such as "config.".
func (r *reader) section(prefix string, e yamldoc.Entry) {
	if !r.isMap(e) {
		return
	}
	for _, entry := range e.Value.Entries {
		if r.overwhelmed(entry.Key.Line) {
			return
		}
		name := prefix + entry.Key.Text
		switch field := r.kind.Known(name); {
		case entry.Key.Kind != yamldoc.Scalar: // already reported as a fault
		case r.refuses(name, entry):
		case field != nil:
			r.value(field, entry)
		case len(entry.Value.Entries) > 0, r.isGroup(name):
			r.section(name+".", entry)
		default:
			r.unlisted(name, entry)
		}
	}
}

// refuses reports a field that never belongs in Git, and whether this is one.
// In {password=abc} all of that is the key, so only its first word is shown.
func (r *reader) refuses(name string, e yamldoc.Entry) bool {
	if end := strings.IndexAny(name, ":= "); end >= 0 {
		name = name[:end]
	}
	reason := r.kind.Refuses(name)
	if reason == "" || len(e.Value.Entries) > 0 && !isTemplate(e.Value) {
		return false
	}
	r.fail(e.Key.Line, "%s %s", shown(resource.ShortName(name)), reason)
	return true
}

func (r *reader) isGroup(name string) bool {
	return slices.ContainsFunc(r.kind.Fields, func(f *resource.Field) bool { return f.Group != "" && strings.HasPrefix(f.Name, name+".") })
}

// openMap reads a map whose keys are the user's own. They are taken as they are, dots and all.
func (r *reader) openMap(prefix string, e yamldoc.Entry) {
	if !r.isMap(e) {
		return
	}
	for _, entry := range e.Value.Entries {
		switch field := r.kind.Other(prefix + entry.Key.Text); {
		case r.overwhelmed(entry.Key.Line):
			return
		case field == nil:
			r.fail(entry.Key.Line, "a key under %s is empty. Write a name", e.Key.Text)
		default:
			r.value(field, entry)
		}
	}
}

// isMap accepts a key with nothing beneath it, which is what is left when its entries are commented out.
func (r *reader) isMap(e yamldoc.Entry) bool {
	if e.Value.Kind == yamldoc.Map || e.Value.Missing() || e.Value.Null && !r.nullable {
		return true
	}
	if isTemplate(e.Value) {
		r.fail(e.Key.Line, "%s", yamldoc.TemplateMessage)
		return false
	}
	r.fail(e.Key.Line, "%s must be a map. Write key: value lines, indented beneath it", shown(e.Key.Text))
	return false
}

// unlisted reads a setting that the kind does not list: a mistake, or a vendor's.
func (r *reader) unlisted(name string, e yamldoc.Entry) {
	short, noun := shown(resource.ShortName(name)), r.kind.Name
	if r.kind == resource.Topic {
		noun = "topic"
	}
	field, meant := r.kind.Other(name), mistakenSetting(r.kind, name)
	switch {
	case meant != nil && !strings.Contains(meant.Name, "."):
		r.fail(e.Key.Line, "%s is not a %s setting. Did you mean %s, outside config?", short, noun, meant.Name)
	case meant != nil:
		r.fail(e.Key.Line, "%s is not a %s setting. Did you mean %s?", short, noun, resource.ShortName(meant.Name))
	case field == nil && settingName.MatchString(name):
		r.fail(e.Key.Line, "%s is not a %s setting that topicsync supports. Remove it%s", short, noun, similarSetting(r.kind, name))
	case field == nil || !settingName.MatchString(name):
		r.fail(e.Key.Line, "%s is not a %s setting. Write each as name: value, with a space after the colon", short, noun)
	default:
		r.warn(e.Key.Line, "%s is not a %s setting that topicsync knows, so the broker will decide%s", short, noun, similarSetting(r.kind, name))
		r.value(field, e)
	}
}

func (r *reader) value(field *resource.Field, e yamldoc.Entry) {
	short, line := resource.ShortName(field.Name), e.Key.Line
	switch {
	case r.layer.mentions(field.Name):
		r.fail(line, "%s", yamldoc.Repeated(short, r.layer.lines[field.Name]+r.layer.nulls[field.Name]))
	case e.Value.Missing():
		r.fail(line, "%s has no value. Write one, or remove the line", short)
	case e.Value.Null && !r.nullable:
		r.fail(line, "%s is null, which only unsets a value in overrides or one from a profile. Write a value, or remove the line", short)
	case e.Value.Null:
		put(&r.layer.nulls, field.Name, line)
	default:
		text, err := parseValue(field, e.Value)
		if err != nil {
			r.fail(line, "%s %v", short, err)
			return
		}
		put(&r.layer.fields, field.Name, text)
		put(&r.layer.lines, field.Name, line)
	}
}

func parseValue(field *resource.Field, node *yamldoc.Node) (string, error) {
	text := node.Text
	if node.Kind != yamldoc.Scalar {
		items, isList := scalars(node)
		switch {
		case isTemplate(node):
			return "", fmt.Errorf("is not filled in: %s", yamldoc.TemplateMessage)
		case !isList || field.Type != resource.Set && field.Type != resource.Text:
			return "", fmt.Errorf("takes one value, and this is a list or a map. Write it as %s: value", resource.ShortName(field.Name))
		}
		text = strings.Join(items, ",")
	}
	parsed, err := field.Parse(text)
	switch {
	case err != nil && strings.Contains(text, "{{"):
		return "", fmt.Errorf("is not filled in: %s", yamldoc.TemplateMessage)
	case err != nil && strings.Contains(text, "${"):
		return "", fmt.Errorf("%q holds a variable, and those are never expanded in definitions. Write the value, and use overrides where clusters differ", text)
	}
	return parsed, err
}

func isTemplate(node *yamldoc.Node) bool {
	return len(node.Entries) == 1 && node.Entries[0].Key.Kind == yamldoc.Map || strings.Contains(node.Text, "{{")
}

// scalars returns a list's items, if it is a list of nothing but scalars.
func scalars(node *yamldoc.Node) ([]string, bool) {
	items := make([]string, len(node.Items))
	for i, item := range node.Items {
		if item.Kind != yamldoc.Scalar || item.Missing() {
			return nil, false
		}
		items[i] = item.Text
	}
	return items, node.Kind == yamldoc.List
}

// text reads a name, which is text even if it looks like a number or null.
func (r *reader) text(e yamldoc.Entry) (string, bool) {
	switch {
	case isTemplate(e.Value):
		r.fail(e.Key.Line, "%s", yamldoc.TemplateMessage)
	case e.Value.Kind != yamldoc.Scalar:
		r.fail(e.Key.Line, "%s takes one value, and this is a list or a map. Write it as %[1]s: value", e.Key.Text)
	case e.Value.Text == "":
		r.fail(e.Key.Line, "%s has no value. Write one", e.Key.Text)
	default:
		return e.Value.Text, true
	}
	return "", false
}

// list reads a list of names, or one string of them separated by commas. It returns nil only after an error.
func (r *reader) list(e yamldoc.Entry) []string {
	if e.Value.Kind == yamldoc.Scalar && !e.Value.Null {
		return append([]string{}, resource.Members(e.Value.Text)...)
	}
	items, isList := scalars(e.Value)
	if !isList {
		r.fail(e.Key.Line, "%s must be a list. Write it as %[1]s: [a, b], or remove the line", e.Key.Text)
		return nil
	}
	return items
}

// option reads one of the settings that say how a resource is managed.
func (r *reader) option(e yamldoc.Entry, field resource.Field) string {
	text, ok := r.text(e)
	if !ok {
		return ""
	}
	text, err := field.Parse(text)
	if err != nil {
		r.fail(e.Key.Line, "%s %v", e.Key.Text, err)
	}
	return text
}

func (r *reader) flag(e yamldoc.Entry) *bool {
	return new(r.option(e, resource.Field{Type: resource.Bool}) == "true")
}

func (r *reader) choice(e yamldoc.Entry, choices ...string) string {
	return r.option(e, resource.Field{Type: resource.Enum, Choices: choices})
}
