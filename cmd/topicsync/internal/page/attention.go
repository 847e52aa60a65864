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
const mostCards = 10

// urgency orders resources, the worst first.
type urgency int

const (
	failed urgency = iota
	unhealthy
	discarding
	blocked
	drifted
	pending
	unmanaged
	quietly
	urgencies
)

func urgencyOf(res *reconcile.Resource) urgency {
	switch {
	case res.Status == plan.Failed:
		return failed
	case res.Health != "":
		return unhealthy
	case slices.ContainsFunc(res.Fields, func(d plan.Diff) bool { return d.HandDiscards || d.Field == resource.Exists && d.Outcome == plan.Drift }):
		return discarding
	}
	return cmp.Or(map[plan.Status]urgency{plan.Blocked: blocked, plan.Drifted: drifted, plan.Pending: pending, plan.Unmanaged: unmanaged}[res.Status], quietly)
}

// worstFirst returns the resources that pass a filter, down to some urgency.
func (v view) worstFirst(f filter, least urgency) []*reconcile.Resource {
	var found [urgencies][]*reconcile.Resource
	for i := range v.report.Resources {
		res, u := &v.report.Resources[i], quietly
		if res.Status != plan.InSync || res.Health != "" {
			u = urgencyOf(res)
		}
		if u <= least && f.takes(res) {
			found[u] = append(found[u], res)
		}
	}
	return slices.Concat(found[:]...)
}

func (v view) attentionSection(f filter) g.Node {
	problems := slices.DeleteFunc(slices.Clone(v.report.Problems), func(p resource.Problem) bool {
		cluster, team := f.chosen[0], f.chosen[1]
		return !f.mentions(p.File, p.Message) || cluster != "" && !v.report.Concerns(cluster, p) || team != "" && p.File != "" && v.report.TeamAt(p.File) != team
	})
	slices.SortStableFunc(problems, func(a, b resource.Problem) int { return cmp.Compare(a.Severity, b.Severity) })
	errors, _ := slices.BinarySearchFunc(problems, resource.Warning, func(p resource.Problem, s resource.Severity) int { return cmp.Compare(p.Severity, s) })
	repeats := render.Repeats(*v.report)
	resources := slices.DeleteFunc(v.worstFirst(f, pending), func(res *reconcile.Resource) bool { return repeats(*res) })
	all := g.Group{code("topicsync status"), text(" lists them all.")}
	return h.Section(h.ID("attention"),
		h.H2(text("Needs attention")),
		cards(problems[:errors], v.problemCard, "error", all),
		cards(resources, v.resourceCard, "resource", g.Group{text("They come next in "), link("#resources", "the list"), text(".")}),
		cards(problems[errors:], v.problemCard, "warning", all),
		g.If(v.waiting, note(text("Not known yet."))),
		g.If(!v.waiting && len(problems)+len(resources) == 0, note(text(map[bool]string{false: "Nothing right now.", true: "Nothing that matches."}[f.narrows()]))),
	)
}

// cards shows the first few, and advice on finding the rest.
func cards[T any](all []T, card func(T) g.Node, noun string, advice g.Node) g.Node {
	if len(all) <= mostCards {
		return g.Map(all, card)
	}
	return append(g.Map(all[:mostCards], card), note(text("And "+render.Count(len(all)-mostCards, "more "+noun)+". "), advice))
}

func (v view) problemCard(p resource.Problem) g.Node {
	title := text("All clusters")
	if p.File != "" {
		title = v.place(p.File, p.Line)
	} else if p.Cluster != "" {
		title = text("Cluster " + p.Cluster)
	}
	return h.Article(h.Class("card item "+string(p.Severity)), h.H3(badge(string(p.Severity), string(p.Severity)), space, title), h.P(text(p.Message)))
}

func (v view) resourceCard(res *reconcile.Resource) g.Node {
	return h.Article(h.Class("card item "+toneOf(res)), rowKey(res),
		h.H3(badges(res), space, v.name(res.Cluster, res.Key), space, h.Span(quiet, text(whereOf(res)))),
		v.trouble(res),
		h.P(h.Class("facts quiet"),
			g.If(res.Review != nil, h.Span(reviewLink(res.Review))),
			g.If(!res.DriftSince.IsZero(), h.Span(text("First seen "), moment(res.DriftSince))),
			h.Span(v.place(res.File, res.Line)),
		),
	)
}

// trouble says all that keeps a resource from being quietly in sync.
func (v view) trouble(res *reconcile.Resource) (said g.Group) {
	for _, sentence := range slices.Concat([]string{sentence(res.Health), res.Message}, res.Consequences) {
		said = append(said, g.If(sentence != "", h.P(text(sentence))))
	}
	if res.Held != "" {
		said = append(said, h.P(text("Held: "+res.Held)))
	}
	if res.Status != plan.InSync && len(res.Fields) > 0 {
		said = append(said, differences(res))
	}
	if res.Status != plan.InSync && res.Impact != nil {
		for _, stake := range render.Stakes(res.Impact, res.Status == plan.Drifted) {
			said = append(said, h.P(text(sentence(stake))))
		}
		said = append(said, h.Small(quiet, text("These figures were read "), moment(res.Impact.AsOf), text(".")))
	}
	return said
}

func differences(res *reconcile.Resource) g.Node {
	const mostShown = 12
	rows := g.Map(res.Fields[:min(len(res.Fields), mostShown)], func(diff plan.Diff) g.Node {
		writing := map[bool]string{true: "undoing the hand change can discard data", false: "applying it can discard data"}[diff.Outcome == plan.Drift]
		return row([]string{"", "Git", "Live"},
			text(resource.ShortName(diff.Field)),
			g.Group{text(side(res.Kind, diff, diff.Git)), g.If(diff.Discards, h.Small(h.Class("caution"), text(writing)))},
			g.Group{h.B(text(side(res.Kind, diff, diff.Live))), g.If(diff.HandDiscards, h.Small(h.Class("danger"), text("the hand change can discard data")))},
		)
	})
	return g.Group{table("diff", []string{"Field", "Git", "Live"}, rows), g.If(len(res.Fields) > mostShown, note(text("And "+render.Count(len(res.Fields)-mostShown, "more field")+".")))}
}
