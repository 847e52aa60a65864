package schema

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"topicsync/reconcile/resource"
)

// The patterns follow resource.Field.Parse, in syntax that both JavaScript and Go read.
const (
	digits   = `(0|[1-9]\d*(_\d+)*)`
	unsigned = `(` + digits + `(\.\d*)?|\.\d+)`
	exponent = `[eE][+-]?\d{1,2}`
	decimal  = `[+-]?` + unsigned + `(` + exponent + `)?`
	whole    = `[+-]?(` + digits + `(\.0*)?|\.0+|` + unsigned + exponent + `)`
	gap      = "[\\s\u00a0\u202f]*"
)

var (
	// A lone M is no duration, and a lone m, g, t or p no size: they are ambiguous.
	durationUnit = `(m|` + anyCase("ms|msec|millis|milliseconds?|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?") + `)`
	sizeUnit     = `([kKMGTP]|[kKmMgGtTpP]([bB]|[iI][bB]?)|` + anyCase("b|bytes?") + `)`
	withTime     = `(` + unsigned + gap + durationUnit + gap + `)+`

	quantities = map[resource.Type]string{
		resource.Integer:  whole,
		resource.Duration: whole + `|` + withTime,
		resource.Size:     whole + `|` + unsigned + gap + sizeUnit,
	}
)

// anyCase makes a pattern's letters match in either case, for which JSON Schema has no flag.
func anyCase(pattern string) string {
	var out strings.Builder
	for _, r := range pattern {
		if unicode.IsLetter(r) {
			fmt.Fprintf(&out, "[%c%c]", unicode.ToLower(r), unicode.ToUpper(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func exactly(pattern string) string { return `^\s*(` + pattern + `)\s*$` }

func oneOfWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = anyCase(regexp.QuoteMeta(word))
	}
	return `(` + strings.Join(quoted, "|") + `)`
}

// text takes what YAML would read as a number or a boolean too, since topicsync keeps it as written.
func text() *node { return &node{Type: []string{"string", "number", "boolean"}} }

func word() *node {
	n := text()
	n.MinLength = 1
	return n
}

// textOrList is a list, or its items in one string between commas.
func textOrList() *node {
	return &node{Type: []string{"array", "string", "number", "boolean"}, Items: text()}
}

// valueOf is the schema of a field's values.
func valueOf(f *resource.Field) *node {
	var n *node
	switch f.Type {
	case resource.Integer, resource.Duration, resource.Size:
		n = &node{Type: []string{"integer", "string"}, Pattern: exactly(quantities[f.Type]), Minimum: new(int64(math.MinInt64)), Maximum: new(int64(math.MaxInt64))}
	case resource.Decimal:
		n = &node{Type: []string{"number", "string"}, Pattern: exactly(decimal)}
	case resource.Bool:
		n = &node{Type: []string{"boolean", "string"}, Pattern: exactly(anyCase("true|false|yes|no|on|off"))}
	case resource.Enum:
		n = choice(f.Choices)
	default:
		n = members(f.Choices)
	}
	if f.Range != nil {
		n.Minimum, n.Maximum = &f.Range.Min, &f.Range.Max
	}
	if f.Doc != "" {
		n.Description = f.Doc + " Takes " + strings.ReplaceAll(takes(f), "`", "") + "."
	}
	return n
}

// choice lists the words for an editor to offer, and takes them in any case.
func choice(words []string) *node {
	return &node{Type: "string", AnyOf: []*node{{Enum: words}, {Pattern: exactly(oneOfWords(words))}}}
}

func members(choices []string) *node {
	if len(choices) == 0 {
		return textOrList()
	}
	several := `^[\s,]*(` + oneOfWords(choices) + `\s*(,[\s,]*|$))*$`
	member := []*node{{Enum: choices}, {Pattern: several}}
	return &node{Type: []string{"array", "string"}, Items: &node{Type: "string", AnyOf: member}, AnyOf: member}
}

// takes says in Markdown what a field's values may be.
func takes(f *resource.Field) string {
	switch f.Type {
	case resource.Integer:
		return "a whole number" + bounds(f)
	case resource.Decimal:
		return "a decimal" + bounds(f)
	case resource.Duration:
		return "a duration" + bounds(f) + unit(f, "milliseconds")
	case resource.Size:
		return "a size" + bounds(f) + unit(f, "bytes")
	case resource.Bool:
		return "`true` or `false`"
	case resource.Enum:
		return "one of " + codeList(f.Choices)
	case resource.Set:
		if len(f.Choices) > 0 {
			return "any of " + codeList(f.Choices)
		}
		return "a list"
	}
	return "text"
}

func bounds(f *resource.Field) string {
	switch {
	case f.Range == nil:
		return ""
	case f.Range.Max == math.MaxInt64:
		return fmt.Sprintf(", %d or more", f.Range.Min)
	}
	return " from " + strconv.FormatInt(f.Range.Min, 10) + " to " + strconv.FormatInt(f.Range.Max, 10)
}

// unit says what bare digits count.
func unit(f *resource.Field, base string) string {
	if f.Unit > 1 {
		return " (digits count in " + f.Human(resource.Of("1")) + ")"
	}
	return " (digits are " + base + ")"
}

func codeList(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }
