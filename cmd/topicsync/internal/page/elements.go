package page

import (
	"net/url"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/cmd/topicsync/internal/render"
)

var (
	quiet = h.Class("quiet")
	space = text(" ")
	dot   = text(" · ")
)

// text also spells out invisible characters. The builder escapes the rest.
func text(s string) g.Node { return g.Text(render.Plain(s)) }

func code(s string) g.Node { return h.Code(text(s)) }

func note(content ...g.Node) g.Node { return h.P(quiet, g.Group(content)) }

func badge(class, word string) g.Node { return h.Span(h.Class("badge "+class), text(word)) }

// link is only its label unless the address is the web's, since the builder lets any scheme through.
func link(address, label string, attributes ...g.Node) g.Node {
	if u, err := url.Parse(address); err != nil || !slices.Contains([]string{"", "http", "https"}, u.Scheme) {
		return text(label)
	}
	return h.A(g.Group(attributes), h.Href(address), text(label))
}

func table(class string, headings []string, rows g.Group) g.Node {
	return h.Table(h.Class(class),
		h.THead(h.Tr(g.Map(headings, func(heading string) g.Node { return h.Th(g.Attr("scope", "col"), text(heading)) }))),
		h.TBody(rows),
	)
}

func moment(t time.Time) g.Node {
	stamp := t.UTC().Format(time.RFC3339)
	return h.Time(h.DateTime(stamp), h.Title(stamp), text(ago(t)))
}

// row gives each cell its heading, which a phone shows beside it. The first has none, and leads.
func row(headings []string, cells ...g.Node) g.Node {
	for i, cell := range cells {
		cells[i] = h.Td(g.If(headings[i] != "", h.Data("heading", headings[i])), h.Div(cell))
	}
	return h.Tr(cells...)
}

func fact(name string, value ...g.Node) g.Node { return g.Group{h.Dt(text(name)), h.Dd(value...)} }
