package document

import (
	"fmt"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Section reads a map of fields whose names share a prefix, such as "config.".
func (r *Reader) Section(prefix string, e yamldoc.Entry) {
	if !r.IsMap(e) {
		return
	}
	for _, entry := range e.Value.Entries {
		if r.GivesUp(entry.Key.Line) {
			return
		}
		name := prefix + entry.Key.Text
		switch field := r.Kind.Known(name); {
		case entry.Key.Kind != yamldoc.Scalar: // already reported as a fault
		case r.refuses(name, entry):
		case field != nil:
			r.Value(field, entry)
		case len(entry.Value.Entries) > 0, r.isGroup(name):
			r.Section(name+".", entry)
		default:
			r.unlisted(name, entry)
		}
	}
}

// refuses reports a field that never belongs in Git, and whether this is one.
// In {password=abc} all of that is the key, so only its first word is shown.
func (r *Reader) refuses(name string, e yamldoc.Entry) bool {
	if end := strings.IndexAny(name, ":= "); end >= 0 {
		name = name[:end]
	}
	reason := r.Kind.Refuses(name)
	if reason == "" || len(e.Value.Entries) > 0 && !IsTemplate(e.Value) {
		return false
	}
	r.Fail(e.Key.Line, "%s %s", advice.Shown(resource.ShortName(name)), reason)
	return true
}

func (r *Reader) isGroup(name string) bool {
	return slices.ContainsFunc(r.Kind.Fields, func(f *resource.Field) bool { return f.Group != "" && strings.HasPrefix(f.Name, name+".") })
}

// OpenMap reads a map whose keys are the user's own. They are taken as they are, dots and all.
func (r *Reader) OpenMap(prefix string, e yamldoc.Entry) {
	if !r.IsMap(e) {
		return
	}
	for _, entry := range e.Value.Entries {
		switch field := r.Kind.Other(prefix + entry.Key.Text); {
		case r.GivesUp(entry.Key.Line):
			return
		case field == nil:
			r.Fail(entry.Key.Line, "a key under %s is empty. Write a name", e.Key.Text)
		case field.Type == resource.Verbatim && strings.ContainsAny(entry.Key.Text, ":= "): // the rest may be a secret
			r.Fail(entry.Key.Line, "a key under %s has a colon, an equals sign or a space. Write each as name: value", e.Key.Text)
		case r.FilledIn(entry.Key):
			r.Value(field, entry)
		}
	}
}

// unlisted reads a setting that the kind does not list: a mistake, or a vendor's.
func (r *Reader) unlisted(name string, e yamldoc.Entry) {
	short, noun := advice.Shown(resource.ShortName(name)), r.Kind.Name
	if r.Kind == resource.Topic {
		noun = "topic"
	}
	field, meant := r.Kind.Other(name), advice.MistakenSetting(r.Kind, name)
	switch {
	case meant != nil && !strings.Contains(meant.Name, "."):
		r.Fail(e.Key.Line, "%s is not a %s setting. Did you mean %s, outside config?", short, noun, meant.Name)
	case meant != nil:
		r.Fail(e.Key.Line, "%s is not a %s setting. Did you mean %s?", short, noun, resource.ShortName(meant.Name))
	case field == nil && advice.SettingName.MatchString(name):
		r.Fail(e.Key.Line, "%s is not a %s setting that topicsync supports. Remove it%s", short, noun, advice.SimilarSetting(r.Kind, name))
	case field == nil || !advice.SettingName.MatchString(name):
		r.Fail(e.Key.Line, "%s is not a %s setting. Write each as name: value, with a space after the colon", short, noun)
	default:
		r.Warn(e.Key.Line, "%s is not a %s setting that topicsync knows, so the broker will decide%s", short, noun, advice.SimilarSetting(r.Kind, name))
		r.Value(field, e)
	}
}

// Value reads one field into the layer.
func (r *Reader) Value(field *resource.Field, e yamldoc.Entry) {
	short, line := resource.ShortName(field.Name), e.Key.Line
	switch {
	case r.Layer.Mentions(field.Name):
		r.Fail(line, "%s", yamldoc.Repeated(short, r.Layer.Lines[field.Name]+r.Layer.Nulls[field.Name]))
	case e.Value.Missing():
		r.Fail(line, "%s has no value. Write one, or remove the line", short)
	case e.Value.Null && !r.Nullable:
		r.Fail(line, "%s is null, which only unsets a value in overrides or one from a profile. Write a value, or remove the line", short)
	case e.Value.Null:
		r.Layer.Unset(field.Name, line)
	case r.valueFilledIn(field, e.Value):
		text, err := ParseValue(field, e.Value)
		if err != nil {
			r.Fail(line, "%s %v", short, err)
			return
		}
		r.checkDuration(field, e.Value.Text, line)
		r.Layer.Set(field.Name, text, line)
	}
}

// ParseValue returns a node's canonical value. An error reads on from the field's name.
func ParseValue(field *resource.Field, node *yamldoc.Node) (string, error) {
	text := node.Text
	if node.Kind != yamldoc.Scalar {
		items, isList := Scalars(node)
		switch {
		case IsTemplate(node):
			return "", fmt.Errorf("is not filled in: %s", yamldoc.TemplateMessage)
		case !isList || field.Type != resource.Set && field.Type != resource.Text && field.Type != resource.Verbatim:
			return "", fmt.Errorf("takes one value, and this is a list or a map. Write it as %s: value", resource.ShortName(field.Name))
		}
		text = strings.Join(items, ",")
	}
	return field.Parse(text)
}
