package page

import (
	"fmt"
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/reconcile"
)

const pageSize = 50

func (v view) resourcesSection(f filter, worst health) g.Node {
	var results g.Node
	switch found := v.worstFirst(f, quietly); {
	case len(found) > 0:
		results = v.pageOf(found, f)
	case f.narrows():
		results = note(text("Nothing matches. "), link("./#search", "Show everything"))
	case worst == empty:
		results = note(text("None yet. Commit a definition, or run "), code("topicsync export"), text(" to start from a cluster."))
	default:
		results = note(text("Not known yet."))
	}
	return h.Section(h.ID("resources"), h.H2(text("Resources")), results)
}

// pageOf shows the page that was asked for, or the nearest that there is.
func (v view) pageOf(found []*reconcile.Resource, f filter) g.Node {
	last := (len(found) + pageSize - 1) / pageSize
	number, _ := strconv.Atoi(f.query.Get("page")) // anything else is the first
	number = min(max(number, 1), last)
	from, to := (number-1)*pageSize, min(number*pageSize, len(found))
	return g.Group{
		h.Ul(h.Class("card rows"), g.Map(found[from:to], func(res *reconcile.Resource) g.Node {
			return h.Li(rowKey(res),
				h.Div(v.name(res.Cluster, res.Key), h.Small(quiet, text(whereOf(res)))),
				h.Div(badges(res), g.If(res.Review != nil, h.Small(reviewLink(res.Review)))),
			)
		})),
		h.P(h.Class("facts quiet"),
			h.Span(text(fmt.Sprintf("%d–%d of %d, the worst first", from+1, to, len(found)))),
			g.If(number > 1, link(f.with("page", strconv.Itoa(number-1), "resources"), "Previous", h.Rel("prev"))),
			g.If(number < last, link(f.with("page", strconv.Itoa(number+1), "resources"), "Next", h.Rel("next"))),
		),
	}
}

func rowKey(res *reconcile.Resource) g.Node {
	return h.Data("key", reconcile.PagePath(res.Cluster, res.Key))
}

func whereOf(res *reconcile.Resource) string {
	if res.Team != "" {
		return res.Kind + " on " + res.Cluster + ", team " + res.Team
	}
	return res.Kind + " on " + res.Cluster
}

func badges(res *reconcile.Resource) g.Node {
	return g.Group{
		badge(string(res.Status), string(res.Status)),
		g.If(res.Health != "", g.Group{space, badge("failed", "unhealthy")}),
		g.If(res.Held != "", g.Group{space, badge("pending", "held")}),
	}
}

func toneOf(res *reconcile.Resource) string {
	if urgencyOf(res) <= discarding {
		return "failed"
	}
	return string(res.Status)
}
