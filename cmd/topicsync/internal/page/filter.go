package page

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/reconcile"
)

// filter is what the reader has narrowed the front page to.
type filter struct {
	query url.Values
	words []string
	// chosen holds a value, or "", for each of facets.
	chosen [len(facets)]string
}

var facets = [...]string{"cluster", "team", "kind", "status"}

func facetsOf(res *reconcile.Resource) [len(facets)]string {
	return [...]string{res.Cluster, res.Team, res.Kind, string(res.Status)}
}

func filterOf(query url.Values) filter {
	f := filter{query: query, words: strings.Fields(strings.ToLower(query.Get("q")))}
	for i, facet := range facets {
		f.chosen[i] = query.Get(facet)
	}
	return f
}

func (f filter) narrows() bool { return len(f.words) > 0 || f.chosen != [len(facets)]string{} }

// mentions reports whether some texts have every word of the search between them.
func (f filter) mentions(texts ...string) bool {
	if len(f.words) == 0 {
		return true
	}
	known := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(known, word) })
}

// misses returns how many of the chosen values are not among some, and the last of those.
func (f filter) misses(values [len(facets)]string) (n, last int) {
	for i, chosen := range f.chosen {
		if chosen != "" && chosen != values[i] {
			n, last = n+1, i
		}
	}
	return n, last
}

func (f filter) searchFinds(res *reconcile.Resource) bool {
	return f.mentions(res.Name, res.Kind, res.Cluster, res.Team, string(res.Status), res.File)
}

func (f filter) takes(res *reconcile.Resource) bool {
	n, _ := f.misses(facetsOf(res))
	return n == 0 && f.searchFinds(res)
}

// with returns the address of the same page with one more choice, or one fewer.
func (f filter) with(key, value, section string) string {
	query := url.Values{}
	for _, kept := range append(facets[:], "q") {
		if f.query.Get(kept) != "" {
			query.Set(kept, f.query.Get(kept))
		}
	}
	if query.Set(key, value); value == "" {
		query.Del(key)
	}
	return "./?" + query.Encode() + "#" + section
}

func (v view) searchSection(f filter) g.Node {
	// Each value counts what choosing it would show, with the other facets as they are.
	var counts [len(facets)]map[string]int
	for i := range counts {
		counts[i] = map[string]int{}
	}
	for i := range v.report.Resources {
		res := &v.report.Resources[i]
		values := facetsOf(res)
		n, missed := f.misses(values)
		if n > 1 || !f.searchFinds(res) {
			continue
		}
		for facet, value := range values {
			if value != "" && (n == 0 || facet == missed) {
				counts[facet][value]++
			}
		}
	}
	form := g.Group{h.Input(h.Type("search"), h.Name("q"), h.Value(f.query.Get("q")), h.Aria("label", "Search"), h.Placeholder("Name, file, setting or person")), h.Button(text("Search"))}
	var choices g.Group
	for i, facet := range facets {
		if f.chosen[i] != "" {
			form = append(form, h.Input(h.Type("hidden"), h.Name(facet), h.Value(f.chosen[i])))
			counts[i][f.chosen[i]] += 0 // so that it is listed, and can be cleared, though nothing matches
		}
		choices = append(choices, f.choices(i, counts[i]))
	}
	return h.Section(h.ID("search"), h.Aria("label", "Search and filters"), h.Form(h.Role("search"), h.Action("./#search"), form), choices)
}

func (f filter) choices(facet int, counts map[string]int) g.Node {
	const mostInSight = 8
	name, chosen := facets[facet], f.chosen[facet]
	var chips g.Group
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		chip := g.Group{h.Href(f.with(name, value, "search"))}
		if value == chosen {
			chip = g.Group{h.Href(f.with(name, "", "search")), h.Aria("current", "true"), h.Title("Show every " + name)}
		}
		chips = append(chips, h.A(h.Class("chip"), h.Data("key", value), chip, text(value+" "), h.Span(quiet, text(strconv.Itoa(counts[value])))))
	}
	switch label := strings.ToUpper(name[:1]) + name[1:]; {
	case len(chips) == 0:
		return nil
	case len(chips) > mostInSight:
		return h.Details(h.ID("by-"+name), h.Class("facet"), h.Summary(quiet, text(label+": "+cmp.Or(chosen, "any of "+strconv.Itoa(len(chips))))), h.Div(chips))
	default:
		return h.Div(h.ID("by-"+name), h.Class("facet"), h.Role("group"), h.Aria("label", label), h.Span(quiet, text(label)), h.Div(chips))
	}
}
