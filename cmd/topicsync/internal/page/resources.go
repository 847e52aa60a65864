package page

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/reconcile"
)

const pageSize = 50

func resourcesSection(s snapshot, query url.Values) g.Node {
	search := strings.TrimSpace(query.Get("q"))
	var results g.Node
	switch found := find(s.report.Resources, search); {
	case len(found) > 0:
		number, _ := strconv.Atoi(query.Get("page")) // anything else is the first
		results = pageOf(found, search, number)
	case search != "":
		results = note(text("Nothing matches “" + search + "”."))
	case s.health == empty:
		results = note(text("None yet. Commit a definition, or run "), code("topicsync export"), text(" to start from a cluster."))
	default:
		results = note(text("Not known yet."))
	}
	return h.Section(h.ID("resources"),
		h.H2(text("Resources")),
		h.Form(h.Role("search"), h.Action("./#resources"),
			h.Input(h.Type("search"), h.Name("q"), h.Value(search), h.Aria("label", "Search resources"), h.Placeholder("Name, kind, cluster, status or file")),
			h.Button(text("Search")),
		),
		results,
	)
}

// find returns the resources that have every word of the search.
func find(all []reconcile.Resource, search string) (found []*reconcile.Resource) {
	words := strings.Fields(strings.ToLower(search))
	for i := range all {
		if len(words) == 0 || matches(&all[i], words) {
			found = append(found, &all[i])
		}
	}
	return found
}

func matches(res *reconcile.Resource, words []string) bool {
	known := strings.ToLower(res.Name + " " + res.Kind + " " + res.Cluster + " " + string(res.Status) + " " + res.File)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(known, word) })
}

// pageOf shows the page of that number, or the nearest that there is.
func pageOf(found []*reconcile.Resource, search string, number int) g.Node {
	last := (len(found) + pageSize - 1) / pageSize
	number = min(max(number, 1), last)
	from, to := (number-1)*pageSize, min(number*pageSize, len(found))
	address := func(n int) string {
		return "?" + url.Values{"q": {search}, "page": {strconv.Itoa(n)}}.Encode() + "#resources"
	}
	return g.Group{
		table("card", []string{"Name", "Kind", "Cluster", "Status"}, g.Map(found[from:to], resourceRow)),
		h.P(h.Class("facts quiet"),
			h.Span(text(fmt.Sprintf("%d–%d of %d", from+1, to, len(found)))),
			g.If(number > 1, link(address(number-1), "Previous", h.Rel("prev"))),
			g.If(number < last, link(address(number+1), "Next", h.Rel("next"))),
		),
	}
}

func resourceRow(res *reconcile.Resource) g.Node {
	return h.Tr(
		h.Td(text(res.Name), h.Small(quiet, text(place(res.File, res.Line)))),
		h.Td(text(res.Kind)),
		h.Td(text(res.Cluster)),
		h.Td(badge(string(res.Status), string(res.Status)), g.If(res.Review != nil, h.Small(reviewLink(res.Review)))),
	)
}
