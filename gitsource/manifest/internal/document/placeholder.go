package document

import (
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// FilledIn reports whether a name, or each of a list of names, is free of placeholders, and fails if not.
func (r *Reader) FilledIn(node *yamldoc.Node) bool { return r.filledIn(node, yamldoc.Placeholder) }

// configProvider matches a reference that a broker resolves in its own settings, such as ${env:HOME}.
var configProvider = regexp.MustCompile(`\$\{[a-z]\w*:[\w/][^}]*\}`)

var shellVariable = regexp.MustCompile(`\$\{[A-Z][A-Z0-9_]*\}`)

// valueFilledIn shows no more of a value than its placeholder, since the rest may be a secret.
func (r *Reader) valueFilledIn(field *resource.Field, node *yamldoc.Node) bool {
	switch {
	case r.Kind == resource.BrokerConfig:
		return r.filledIn(node, func(text string) string { return yamldoc.Variable(configProvider.ReplaceAllString(text, "")) })
	case field.Type == resource.Verbatim: // connectors have templates of their own, such as ${topic}
		return r.filledIn(&yamldoc.Node{Text: node.Text, Line: node.Line, Literal: node.Literal}, shellVariable.FindString)
	case field.Type == resource.Text:
		return r.filledIn(node, yamldoc.Variable)
	}
	return r.FilledIn(node)
}

func (r *Reader) filledIn(node *yamldoc.Node, find func(text string) string) bool {
	found := find(node.Text)
	switch {
	case found == "" || node.Literal:
		return !slices.ContainsFunc(node.Items, func(item *yamldoc.Node) bool { return !r.filledIn(item, find) })
	case strings.HasPrefix(found, "{{"), strings.HasPrefix(found, "{%"):
		r.Fail(node.Line, "%s", yamldoc.TemplateMessage)
	default:
		r.Fail(node.Line, "%s is a placeholder, and topicsync fills none in. Write the real value or, if this is it, put !!str before it", advice.Shown(found))
	}
	return false
}
