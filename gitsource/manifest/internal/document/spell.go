package document

import (
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Spell writes a canonical value for people, in the style of the one that it replaces, which may be nil.
func Spell(field *resource.Field, text string, previous *yamldoc.Node) yamldoc.Value {
	if field.Type == resource.ReferenceList {
		return yamldoc.Value{Text: text, IsJSON: true}
	} else if previous == nil || previous.Null {
		// Kafka's own tools write a setting's members with commas.
		if field.Type == resource.Set && !field.Inherits {
			return yamldoc.Value{IsList: true, Items: resource.Members(text)}
		}
		return Scalar(field, field.Human(resource.Of(text)))
	}
	switch {
	case previous.Kind == yamldoc.List && field.Type == resource.Set:
		written, _ := Scalars(previous)
		return yamldoc.Value{IsList: true, Items: membersLike(text, written)}
	case previous.Kind == yamldoc.List && text != "":
		return textList(text, previous)
	case field.Type == resource.Set:
		return Scalar(field, joinLike(text, previous.Text))
	case field.Type == resource.Bool:
		return Scalar(field, boolLike(text, previous.Text))
	}
	return Scalar(field, field.SpellLike(text, previous.Text))
}

// Scalar says whether a value may go without quotes.
func Scalar(field *resource.Field, text string) yamldoc.Value {
	switch field.Type {
	case resource.Set, resource.Enum:
		return yamldoc.Value{Text: text}
	case resource.Text, resource.Verbatim:
		digits := text != "" && text[0] != '0' && len(text) < 19 && strings.Trim(text, "0123456789") == ""
		return yamldoc.Value{Text: text, Typed: digits || text == "0" || text == "true" || text == "false"}
	}
	return yamldoc.Value{Text: text, Typed: true}
}

// textList keeps the list style for text only where the editor, which never reorders items, gives the right order.
func textList(text string, previous *yamldoc.Node) yamldoc.Value {
	items := strings.Split(text, ",")
	written, _ := Scalars(previous)
	for i, item := range items {
		if at := slices.Index(written, item); at >= 0 && at != i {
			return yamldoc.Value{Text: text}
		}
	}
	return yamldoc.Value{IsList: true, Items: items}
}

// membersLike returns a set's members, with those already written first and as they were.
func membersLike(text string, written []string) []string {
	added := resource.Members(text)
	var kept []string
	for _, member := range written {
		member = strings.TrimSpace(member)
		if i := slices.IndexFunc(added, func(m string) bool { return strings.EqualFold(m, member) }); i >= 0 {
			kept, added = append(kept, member), slices.Delete(added, i, i+1)
		}
	}
	return append(kept, added...)
}

func joinLike(text, previous string) string {
	separator := ","
	if strings.Contains(previous, ", ") {
		separator = ", "
	}
	return strings.Join(membersLike(text, strings.Split(previous, ",")), separator)
}

var boolStyles = [][2]string{
	{"True", "False"}, {"TRUE", "FALSE"}, {"yes", "no"}, {"Yes", "No"}, {"YES", "NO"}, {"on", "off"}, {"On", "Off"}, {"ON", "OFF"},
}

func boolLike(text, previous string) string {
	for _, style := range boolStyles {
		if slices.Contains(style[:], previous) {
			return map[string]string{"true": style[0], "false": style[1]}[text]
		}
	}
	return text
}

// KeysOf splits a field's key where files nest it in a map of its group.
func KeysOf(field *resource.Field, key string) yamldoc.Path {
	if member, nested := strings.CutPrefix(key, field.Group+"."); nested && field.Group != "" {
		return yamldoc.Path{field.Group, member}
	}
	return yamldoc.Path{key}
}
