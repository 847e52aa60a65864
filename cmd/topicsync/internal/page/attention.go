package page

import (
	"cmp"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// mostCards is how many problems are shown, and how many resources, however large the report.
const mostCards = 20

// needAttention has the most urgent first.
var needAttention = []plan.Status{plan.Failed, plan.Blocked, plan.Drifted, plan.Pending}

func attentionSection(s snapshot) g.Node {
	problems, resources := slices.Clone(s.report.Problems), needingAttention(s.report)
	slices.SortStableFunc(problems, func(a, b resource.Problem) int { return cmp.Compare(a.Severity, b.Severity) })
	return h.Section(h.ID("attention"),
		h.H2(text("Needs attention")),
		cards(problems, problemCard, "problem", code("topicsync status"), text(" lists them all.")),
		cards(resources, resourceCard, "resource", text("Search for a status, such as "), link("?q=drifted#resources", "drifted"), text(", to list them.")),
		g.If(s.waiting, note(text("Not known yet."))),
		g.If(!s.waiting && len(problems)+len(resources) == 0, note(text("Nothing right now."))),
	)
}

// needingAttention leaves out what a problem already says.
func needingAttention(report *reconcile.Report) []*reconcile.Resource {
	var found []*reconcile.Resource
	repeats := render.Repeats(*report)
	for _, status := range needAttention {
		for i := range report.Resources {
			if res := &report.Resources[i]; res.Status == status && !repeats(*res) {
				found = append(found, res)
			}
		}
	}
	return found
}

// cards shows the first few, and advice on finding the rest.
func cards[T any](all []T, card func(T) g.Node, noun string, advice ...g.Node) g.Node {
	if len(all) <= mostCards {
		return g.Map(all, card)
	}
	return append(g.Map(all[:mostCards], card), note(text("And "+render.Count(len(all)-mostCards, "more "+noun)+". "), g.Group(advice)))
}

func card(tone string, title g.Node, content ...g.Node) g.Node {
	return h.Article(h.Class("card item "+tone), h.H3(badge(tone, tone), space, title), g.Group(content))
}

func problemCard(p resource.Problem) g.Node {
	title := "All clusters"
	if p.File != "" {
		title = place(p.File, p.Line)
	} else if p.Cluster != "" {
		title = "Cluster " + p.Cluster
	}
	return card(string(p.Severity), text(title), h.P(text(p.Message)))
}

func resourceCard(res *reconcile.Resource) g.Node {
	return card(string(res.Status), g.Group{text(res.Name), space, h.Span(quiet, text(res.Kind+" on "+res.Cluster))},
		g.If(res.Message != "", h.P(text(res.Message))),
		g.If(len(res.Fields) > 0, differences(res)),
		h.P(h.Class("facts quiet"),
			g.If(res.Review != nil, h.Span(reviewLink(res.Review))),
			g.If(!res.DriftSince.IsZero(), h.Span(text("First seen "), moment(res.DriftSince))),
			g.If(res.File != "", code(place(res.File, res.Line))),
		),
	)
}

func differences(res *reconcile.Resource) g.Node {
	return table("diff", []string{"Field", "Git", "Live"}, g.Map(res.Fields, func(diff plan.Diff) g.Node {
		return h.Tr(
			h.Td(text(resource.ShortName(diff.Field))),
			h.Td(text(side(res.Kind, diff, diff.Git)), g.If(diff.Discards, h.Small(text("applying it can discard data")))),
			h.Td(h.B(text(side(res.Kind, diff, diff.Live)))),
		)
	}))
}
