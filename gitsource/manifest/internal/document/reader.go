package document

import (
	"strconv"
	"strings"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

// Reader fills one layer at a time from a document's nodes, as a kind describes its fields. Every format reads through it.
type Reader struct {
	Kind  *resource.Kind
	Layer *Layer
	// Nullable says that the layer lies over another, so null can unset a field.
	Nullable bool
	// OnlyDigits says that the format's own tool reads no units.
	OnlyDigits bool
	Problems   []resource.Problem
	gaveUp     bool
	// IsPart says that the document adds fields to a resource that another defines.
	IsPart bool
	// Siblings holds the other resources that the document has parts of.
	Siblings []*Document
	// Rule is what the document holds, if it is a rule.
	Rule *resource.Rule
	// Team is what it holds if it is a team.
	Team *resource.Team
	// Skipped is the reason why the document, though it is in a known format, is no definition.
	Skipped string
}

// Fail reports an error, after which the layer cannot be used.
func (r *Reader) Fail(line int, format string, args ...any) {
	problem := advice.Problem(resource.Error, line, format, args...)
	r.Problems = append(r.Problems, problem)
	if r.Layer != nil && r.Layer.Failure == nil {
		r.Layer.Failure = &problem
	}
}

// Warn reports what leaves the layer usable.
func (r *Reader) Warn(line int, format string, args ...any) {
	r.Problems = append(r.Problems, advice.Problem(resource.Warning, line, format, args...))
}

// maxProblems bounds the work and the output for a document that is nothing but mistakes.
const maxProblems = 200

// GivesUp reports whether to give up on the layer, which it then fails.
func (r *Reader) GivesUp(line int) bool {
	if len(r.Problems) < maxProblems {
		return false
	}
	if !r.gaveUp {
		r.gaveUp = true
		r.Fail(line, "this document has more than %d problems, so the rest of it is not read. Fix those first", maxProblems)
	}
	return true
}

// IsMap accepts a key with nothing beneath it, which is what is left when its entries are commented out.
func (r *Reader) IsMap(e yamldoc.Entry) bool {
	if e.Value.Kind == yamldoc.Map || e.Value.Missing() || e.Value.Null && !r.Nullable {
		return true
	}
	if IsTemplate(e.Value) {
		r.Fail(e.Key.Line, "%s", yamldoc.TemplateMessage)
		return false
	}
	r.Fail(e.Key.Line, "%s must be a map. Write key: value lines, indented beneath it", advice.Shown(e.Key.Text))
	return false
}

// IsTemplate reports whether a template engine has yet to fill the value in.
func IsTemplate(node *yamldoc.Node) bool {
	return len(node.Entries) == 1 && node.Entries[0].Key.Kind == yamldoc.Map || strings.Contains(node.Text, "{{") && !node.Literal
}

// Scalars returns a list's items, if it is a list of nothing but scalars.
func Scalars(node *yamldoc.Node) ([]string, bool) {
	items := make([]string, len(node.Items))
	for i, item := range node.Items {
		if item.Kind != yamldoc.Scalar || item.Missing() {
			return nil, false
		}
		items[i] = item.Text
	}
	return items, node.Kind == yamldoc.List
}

// Name reads text that must hold no placeholder.
func (r *Reader) Name(e yamldoc.Entry) (string, bool) {
	if text, ok := r.Text(e); ok && r.FilledIn(e.Value) {
		return text, true
	}
	return "", false
}

// Text reads what is text even if it looks like a number or null.
func (r *Reader) Text(e yamldoc.Entry) (string, bool) {
	switch {
	case IsTemplate(e.Value):
		r.Fail(e.Key.Line, "%s", yamldoc.TemplateMessage)
	case e.Value.Kind != yamldoc.Scalar:
		r.Fail(e.Key.Line, "%s takes one value, and this is a list or a map. Write it as %[1]s: value", e.Key.Text)
	case e.Value.Text == "":
		r.Fail(e.Key.Line, "%s has no value. Write one", e.Key.Text)
	default:
		return e.Value.Text, true
	}
	return "", false
}

// FirstName reads the name at the first of the paths that is there, of which the last is required. It returns "" after an error.
func (r *Reader) FirstName(node *yamldoc.Node, paths ...yamldoc.Path) (text string, line int) {
	for i, path := range paths {
		isLast := i == len(paths)-1
		e, found := node.Entry(path...)
		switch {
		case !found && r.Misspelt(node, path):
			// Going on to the next name would define another resource, and remove this one.
			return "", 0
		case !found, e.Value.Null && !e.Value.Missing(), !isLast && e.Value.Quoted() && e.Value.Text == "":
			continue
		}
		text, _ = r.Name(e)
		return text, e.Key.Line
	}
	r.Fail(node.Line, "this document has no %s. Add one", strings.Join(paths[len(paths)-1], "."))
	return "", 0
}

// Misspelt reports a path that is absent because one of its keys is mistyped.
func (r *Reader) Misspelt(node *yamldoc.Node, path yamldoc.Path) bool {
	for len(path) > 1 && node.Get(path[0]) != nil {
		node, path = node.Get(path[0]), path[1:]
	}
	if node.Get(path[0]) != nil {
		return false
	}
	for _, e := range node.Entries {
		if advice.Meant(e.Key.Text, path[:1]) != "" {
			r.Fail(e.Key.Line, "%s is not a field. Did you mean %s?", advice.Shown(e.Key.Text), path[0])
			return true
		}
	}
	return false
}

// List reads a list of names, or one string of them separated by commas. It returns nil only after an error.
func (r *Reader) List(e yamldoc.Entry) []string {
	if !r.FilledIn(e.Value) {
		return nil
	}
	if e.Value.Kind == yamldoc.Scalar && !e.Value.Null {
		return append([]string{}, resource.Members(e.Value.Text)...)
	}
	items, isList := Scalars(e.Value)
	if !isList {
		r.Fail(e.Key.Line, "%s must be a list. Write it as %[1]s: [a, b], or remove the line", e.Key.Text)
		return nil
	}
	return items
}

// Option reads a typed value that is no field of the resource. It returns "" after an error.
func (r *Reader) Option(e yamldoc.Entry, field resource.Field) string {
	text, ok := r.Name(e)
	if !ok {
		return ""
	}
	text, err := field.Parse(text)
	if err != nil {
		r.Fail(e.Key.Line, "%s %v", e.Key.Text, err)
	}
	return text
}

// Choice reads one of some words, in any case.
func (r *Reader) Choice(e yamldoc.Entry, choices ...string) string {
	return r.Option(e, resource.Field{Type: resource.Enum, Choices: choices})
}

// Number reads a value that Field.Parse has already accepted.
func Number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
