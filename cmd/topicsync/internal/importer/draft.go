package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"topicsync/reconcile/resource"
)

// draft is a definition of any kind as a source found it: text that is yet to be validated.
type draft struct {
	resource.Key
	place
	values []value
	acls   []acl
	// text and references are a Schema's.
	text       value
	references []*node
	// partial says that a value is missing because it is not literal.
	partial bool
	// failed says that an error has been reported, so the draft is not written.
	failed bool
}

type value struct {
	place
	field, text string
}

const notLiteral = "its value is not literal. Import the state instead, which has the value"

func (c *conversion) newTopic(name string, at place) *draft {
	return c.newDraft(resource.Topic, name, at)
}

func (c *conversion) newDraft(kind *resource.Kind, name string, at place) *draft {
	d := &draft{Key: resource.Key{Kind: kind.Name, Name: kind.Normalize(name)}, place: at}
	c.drafts = append(c.drafts, d)
	return d
}

func (d *draft) part(name string) string { return name + " of " + d.Key.String() }

// set gives a field the value of an entry.
func (c *conversion) set(d *draft, field string, e entry) {
	text := e.value.text
	switch n := e.value; {
	case n.is(computed):
		d.partial = true
		c.omit(e.place, d.part(e.key), cmp.Or(n.unknownBecause, notLiteral))
		return
	case n.is(null):
		d.failed = true
		c.fail(e.place, "%s has no value. Write one, or remove the line", e.key)
		return
	case n.is(mapping) || slices.ContainsFunc(n.items, func(item *node) bool { return !item.is(scalar) }):
		d.failed = true
		c.fail(e.place, "%s takes one value. Write it as %[1]s: value", e.key)
		return
	case n.is(list):
		members := make([]string, len(n.items))
		for i, item := range n.items {
			members[i] = item.text
		}
		text = strings.Join(members, ",")
	case text == "-1" && resource.KindNamed(d.Kind).Field(field).Intrinsic:
		// Other tools leave it to the broker with -1, and we by leaving it out.
		return
	}
	d.values = append(d.values, value{e.place, field, text})
}

// notSettings are reported by Redpanda among a topic's settings, and so were copied into files to quiet a diff.
var notSettings = []string{"partition_count", "replication_factor"}

// setConfig takes a map of settings.
func (c *conversion) setConfig(d *draft, e entry) {
	switch {
	case e.value.is(computed):
		c.set(d, "", e)
	case !c.expect(e.value, mapping, e.key):
		d.failed = true
	}
	for _, setting := range dotted("", e.value) {
		c.setSetting(d, setting)
	}
}

func (c *conversion) setSetting(d *draft, e entry) {
	if slices.Contains(notSettings, e.key) {
		c.omit(e.place, d.part("setting "+e.key), "Redpanda reports it among the settings, but it is not one")
	} else {
		c.set(d, resource.ConfigPrefix+e.key, e)
	}
}

// dotted lists a map's entries, with nested maps as dotted keys.
func dotted(prefix string, n *node) []entry {
	var flat []entry
	for _, e := range n.pairs() {
		if e.key = prefix + e.key; len(e.value.entries) > 0 {
			flat = append(flat, dotted(e.key+".", e.value)...)
		} else {
			flat = append(flat, e)
		}
	}
	return flat
}

// draftText names a draft's schema. Its ending counts only where no type is given.
const draftText = "draft.avsc"

// native writes the draft as a native document, and gives the place that each line came from.
func (d *draft) native() (text []byte, origins []place) {
	line := func(from place, format string, args ...any) {
		text, origins = fmt.Appendf(text, format+"\n", args...), append(origins, from)
	}
	line(d.place, "kind: %q", d.Kind)
	line(d.place, "name: %q", d.Name)
	for i, a := range d.acls {
		if i == 0 {
			line(a.place, "acls:")
		}
		line(a.place, "- %s", a.native())
	}
	if d.Kind == resource.Schema.Name {
		line(d.text.place, "file: %s", draftText)
		line(d.place, "references:")
	}
	for _, r := range d.references {
		var parts []string
		for _, e := range r.pairs() {
			parts = append(parts, fmt.Sprintf("%q: %q", e.key, e.value.text))
		}
		line(r.place, "- {%s}", strings.Join(parts, ", "))
	}
	open := ""
	for _, v := range slices.SortedStableFunc(slices.Values(d.values), func(a, b value) int { return strings.Compare(a.field, b.field) }) {
		section, key, nested := strings.Cut(v.field, ".")
		if !nested {
			line(v.place, "%s: %q", v.field, v.text)
			continue
		}
		if section != open {
			open = section
			line(v.place, "%s:", section)
		}
		line(v.place, "  %q: %q", key, v.text)
	}
	return text, origins
}
