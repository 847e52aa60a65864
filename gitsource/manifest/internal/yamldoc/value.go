package yamldoc

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// Value is something to write: a scalar, null, a list of scalars, or an empty map.
type Value struct {
	// IsJSON says that Text is one line of JSON, to be written as it is.
	IsJSON     bool
	Text       string
	Null       bool
	IsList     bool
	Items      []string
	IsEmptyMap bool
	// Typed says that Text is a number, a quantity or a boolean. Any other
	// text is quoted wherever a YAML reader might take it for one of those.
	Typed bool
}

var (
	plainWord   = regexp.MustCompile(`^[A-Za-z_][\w./-]*(, ?[\w./-]+)*$`)
	plainTyped  = regexp.MustCompile(`^-?\w[\w.]*( \w+)?$`)
	specialWord = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n|[_\d]+)$`)
	jsonLiteral = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$`)
)

// notation is how values are spelt at one place in a document.
type notation struct {
	flow, json bool
	quote      yaml.Style
}

// String spells the value for a block map.
func (v Value) String() string { return notation{}.value(v) }

func (n notation) value(v Value) string {
	switch {
	case v.Null:
		return "null"
	case v.IsJSON:
		return v.Text
	case v.IsEmptyMap:
		return "{}"
	case v.IsList:
		n.flow = true
		items := make([]string, len(v.Items))
		for i, item := range v.Items {
			items[i] = n.value(Value{Text: item})
		}
		return "[" + strings.Join(items, ", ") + "]"
	case !n.json && Placeholder(v.Text) != "":
		return "!!str " + doubleQuote(v.Text)
	case n.quote&yaml.SingleQuotedStyle != 0 && !strings.ContainsFunc(v.Text, needsEscape):
		return "'" + strings.ReplaceAll(v.Text, "'", "''") + "'"
	case n.quote&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 && n.allowsPlain(v):
		return v.Text
	}
	return doubleQuote(v.Text)
}

func (n notation) allowsPlain(v Value) bool {
	switch {
	case n.json:
		return v.Typed && jsonLiteral.MatchString(v.Text)
	case v.Typed:
		return plainTyped.MatchString(v.Text) && !strings.EqualFold(v.Text, "null")
	case n.flow && strings.Contains(v.Text, ","):
		return false
	}
	return plainWord.MatchString(v.Text) && !specialWord.MatchString(v.Text)
}

func (n notation) key(name string) string { return n.value(Value{Text: name}) }

// flowEntry spells a value beneath a path, on one line.
func (n notation) flowEntry(path Path, v Value) string {
	n.flow = true
	if len(path) == 1 {
		return n.key(path[0]) + ": " + n.value(v)
	}
	return n.key(path[0]) + ": {" + n.flowEntry(path[1:], v) + "}"
}

func needsEscape(r rune) bool { return r <= 0xffff && !unicode.IsPrint(r) }

// doubleQuote uses only the escapes that YAML and JSON share.
func doubleQuote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case needsEscape(r):
			fmt.Fprintf(&quoted, `\u%04x`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}
