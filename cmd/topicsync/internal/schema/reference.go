package schema

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/reconcile/resource"
)

const referenceHead = `# Every key

<!-- Generated from the kinds and the configuration's structs. To change it, edit those and run: make docs -->

Every field of a [definition](definitions.md), and every key of the [configuration](configuration.md).
` + "`topicsync schema`" + ` prints the same as [JSON Schema](commands.md#schema).
`

// Reference returns docs/reference/keys.md.
func Reference() []byte {
	p := &page{}
	p.WriteString(referenceHead)
	p.table("## Every kind", "A `Profile` has only `kind`, `name`, `description`, `overrides`, and the fields of the kind that it is for.", "Field", "Takes", "Meaning")
	var kinds []string
	for _, kind := range resource.Kinds() {
		kinds = append(kinds, kind.Name)
	}
	p.row("`kind`", "one of "+codeList(append(kinds, resource.ProfileKind, resource.RuleKind, resource.TeamKind)), "What the document defines.")
	p.fields(slices.Concat([]*resource.Field{keys.Name, keys.Description, keys.Profile, keys.Clusters}, keys.Managing))
	p.row("`"+keys.Overrides.Name+"`", "a map", keys.Overrides.Doc)
	for _, kind := range resource.Kinds() {
		p.kind(kind)
	}
	p.table("## "+resource.RuleKind, ruleDoc, "Field", "Takes", "Meaning")
	p.fields(keys.Rule)
	p.table("## "+resource.TeamKind, teamDoc, "Field", "Takes", "Meaning")
	p.fields(keys.Team)
	p.configuration("## Configuration", "", "", reflect.TypeFor[config.Config]())
	return p.Bytes()
}

type page struct{ bytes.Buffer }

func (p *page) table(heading, lead string, columns ...string) {
	fmt.Fprintf(p, "\n%s\n\n", heading)
	if lead != "" {
		fmt.Fprintf(p, "%s\n\n", lead)
	}
	p.row(columns...)
	p.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.WriteString(strings.TrimRight("| "+strings.ReplaceAll(cell, "|", `\|`), " ") + " ")
	}
	p.WriteString("|\n")
}

func (p *page) kind(kind *resource.Kind) {
	lead := kind.Doc
	if kind.Singleton {
		lead += " It takes no `profile` and no `onRemove: delete`."
	}
	if kind.Other(resource.ConfigPrefix+"vendor") != nil {
		lead += " Any other setting under `config` gets a warning, and the broker decides."
	}
	p.table("## "+kind.Name, lead, "Field", "Takes", "Meaning")
	p.fields(slices.DeleteFunc(slices.Concat(keys.Of(kind), kind.Fields), func(f *resource.Field) bool { return f.Type == resource.Long }))
	for _, entries := range kind.Maps {
		p.row("`"+entries.Name+".NAME`", takes(entries), entries.Doc)
	}
	if kind == resource.Principal {
		p.acls()
	}
}

func (p *page) fields(fields []*resource.Field) {
	for _, field := range fields {
		meaning := field.Doc
		if field.CreateOnly {
			meaning += " It is set only at creation."
		}
		if field.Discards != nil {
			meaning += " A change can discard data."
		}
		p.row("`"+field.Name+"`", takes(field), meaning)
	}
}

// configuration writes a table of a map's own values, then one for each map in it.
func (p *page) configuration(heading, lead, prefix string, t reflect.Type) {
	p.table(heading, lead, "Key", "Takes", "Default", "Meaning")
	var maps []setting
	for _, s := range settingsOf(t) {
		if s.kind.Kind() == reflect.Map {
			s.name, s.kind = s.name+".NAME", pointee(s.kind.Elem())
		} else if s.isListOfMaps() {
			s.kind = s.kind.Elem()
		}
		if s.kind.Kind() == reflect.Struct {
			maps = append(maps, s)
			continue
		}
		meaning, fallback, _ := strings.Cut(s.tag.Get("doc"), " Default: ")
		if value, has := s.tag.Lookup("default"); has {
			fallback = "`" + value + "`"
		}
		p.row("`"+s.name+"`", s.takes(), strings.TrimSuffix(fallback, "."), meaning)
	}
	for _, s := range maps {
		p.configuration("### "+prefix+s.name, s.tag.Get("doc"), prefix+s.name+".", s.kind)
	}
}

func (s setting) takes() string {
	switch field := s.field(); {
	case s.isDuration():
		return "a length of time"
	case s.tag.Get("is") != "" && field.Type == resource.Text:
		return "a " + s.tag.Get("is")
	case field.Type == resource.Integer:
		return "a whole number"
	case field.Type == resource.Size:
		return "a size"
	default:
		return takes(field)
	}
}
