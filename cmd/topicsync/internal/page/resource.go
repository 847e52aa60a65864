package page

import (
	"net/url"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file is one resource's page.

func (v view) resourcePage(d reconcile.Detail, events []reconcile.Event) g.Node {
	res := &d.Resource
	var holds g.Group
	for _, held := range v.report.Holds {
		if held.Cluster == res.Cluster && held.Covers(res.Key) {
			holds = append(holds, fact("Hold", text(sentence(render.Hold(held)))))
		}
	}
	owner := text("none")
	if res.Team != "" {
		owner = link(v.root+"?"+url.Values{"team": {res.Team}}.Encode()+"#search", res.Team)
	}
	return v.frame(res.Name,
		h.H1(h.Class(toneOf(res)), text(res.Name)),
		h.Article(h.Class("card"),
			h.Dl(
				fact("Status", badges(res)),
				fact("What", text(res.Kind+" on "), link(v.root+"?"+url.Values{"cluster": {res.Cluster}}.Encode()+"#search", res.Cluster)),
				fact("Team", owner),
				g.If(res.File != "", fact("Defined in", v.place(res.File, res.Line))),
				g.If(res.Review != nil, fact("Review", reviewLink(res.Review), g.If(!res.DriftSince.IsZero(), g.Group{text(", first seen "), moment(res.DriftSince)}))),
				g.Iff(len(events) > 0, func() g.Node { return fact("Last event", text(events[0].What+", "), v.byline(events[0])) }),
				holds,
			),
			v.trouble(res),
		),
		adviceSection(res),
		g.Map(v.problemsOf(res), v.problemCard),
		h.Div(h.Class("columns"),
			h.Div(v.settingsSection(d), textSection(d), v.accessSection(d), v.relatedSection(d)),
			v.historySection(res.Key, events),
		),
	)
}

func (v view) absentPage(cluster string, key resource.Key, why string, events []reconcile.Event) g.Node {
	return v.frame(key.Name, h.H1(h.Class("unmanaged"), text(key.Name)), note(text(key.Kind+" on "+cluster+". "+why)), g.If(len(events) > 0, v.historySection(key, events)))
}

// problemsOf returns those of a resource's cluster, and of its file, that it does not tell of itself.
func (v view) problemsOf(res *reconcile.Resource) []resource.Problem {
	found := slices.DeleteFunc(slices.Clone(v.report.Problems), func(p resource.Problem) bool {
		return p.Message == res.Message || !v.report.Concerns(res.Cluster, p) || p.File != res.File && (p.File != "" || p.Severity != resource.Error)
	})
	return found[:min(len(found), mostCards)]
}

func (v view) settingsSection(d reconcile.Detail) g.Node {
	headings := []string{"Setting", "Git", "Live", "Inherited"}
	var own, inherited g.Group
	for _, s := range d.Settings {
		cell := func(value resource.Value, known bool) g.Node {
			if !known {
				return h.Span(quiet, text("not read"))
			} else if !value.IsSet {
				return h.Span(quiet, text("–"))
			}
			return text(human(d.Kind, s.Field, value))
		}
		git, live := cell(s.Git, true), cell(s.Live, s.Read)
		if s.Line > 0 && s.Git.IsSet {
			git = v.fileLink(d.File, s.Line, human(d.Kind, s.Field, s.Git))
		}
		if differs := slices.ContainsFunc(d.Fields, func(diff plan.Diff) bool { return diff.Field == s.Field }); differs && d.Status != plan.InSync {
			live = h.B(h.Class("caution"), live)
		} else if resource.KindNamed(d.Kind).Field(s.Field).IsEchoed() && s.Live.IsSet {
			live = text("as when it was last in sync")
		}
		if s.Git.IsSet || s.Live.IsSet {
			own = append(own, row(append([]string{""}, headings[1:]...), text(resource.ShortName(s.Field)), git, live, cell(s.Inherited, s.Read)))
		} else {
			inherited = append(inherited, row([]string{"", "Inherited"}, text(resource.ShortName(s.Field)), cell(s.Inherited, true)))
		}
	}
	return h.Section(h.ID("settings"), h.H2(text("Settings")),
		g.If(len(own) > 0, table("card", headings, own)),
		g.If(len(own) == 0, note(text("It has none of its own."))),
		g.If(len(inherited) > 0, h.Details(h.ID("inherited"), h.Summary(text(render.Count(len(inherited), "setting")+" that it only inherits")), table("card", []string{"Setting", "Inherited"}, inherited))),
	)
}

func textSection(d reconcile.Detail) g.Node {
	const mostLines = 2000
	lines := func(all string) g.Node {
		var shown g.Group
		for line := range strings.Lines(all) {
			if len(shown) == mostLines {
				return h.Pre(h.Class("card"), h.TabIndex("0"), shown, text("…"))
			}
			shown = append(shown, g.Text(render.Plain(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))+"\n"))
		}
		return h.Pre(h.Class("card"), h.TabIndex("0"), shown)
	}
	var patch g.Node
	for _, diff := range d.Fields {
		if diff.Patch != "" && d.Status != plan.InSync {
			patch = g.Group{note(text("From the registry's latest version to Git's:")), lines(diff.Patch)}
		}
	}
	return g.If(d.Text != "", h.Section(h.ID("text"), h.H2(text("Schema")), patch, lines(d.Text)))
}

func (v view) accessSection(d reconcile.Detail) g.Node {
	const mostShown = 100
	isUser := d.Kind == resource.Principal.Name || d.Kind == resource.Credential.Name
	title, first := "Who has access", "Who"
	if isUser {
		title, first = "What it can do", "On"
	}
	var rows g.Group
	for i, e := range slices.Concat(d.Access, d.Denials) {
		subject, can := v.nameIfDefined(d.Cluster, resource.Key{Kind: resource.Principal.Name, Name: e.Principal}), strings.Join(e.Operations, ", ")
		if isUser && e.Resource == "topic" {
			subject = g.Group{text("topic "), v.nameIfDefined(d.Cluster, resource.Key{Kind: resource.Topic.Name, Name: e.Name})}
		} else if isUser {
			subject = text(e.Resource + " " + e.Name)
		}
		if i >= len(d.Access) {
			can = "not " + can
		}
		through, _, _ := strings.Cut(e.Via, ", at "+e.File)
		if len(rows) < mostShown {
			rows = append(rows, row([]string{"", "Can", "Through"}, subject, text(can), g.Group{text(through), h.Small(v.place(e.File, e.Line))}))
		}
	}
	content := note(text("No entry allows anything."))
	switch kind := resource.KindNamed(d.Kind); {
	case kind.Singleton || kind == resource.Schema || kind == resource.Connector:
		return nil
	case d.AccessUnknown != "":
		return h.Section(h.ID("access"), h.H2(text(title)), note(text("Not known: "+d.AccessUnknown)))
	case len(rows) > 0:
		content = table("card", []string{first, "Can", "Through"}, rows)
	}
	return h.Section(h.ID("access"), h.H2(text(title)), content,
		note(text("Super users are not listed. "), code("topicsync access "+resource.ShellWord(d.Name)), text(" has the whole answer.")))
}

func (v view) relatedSection(d reconcile.Detail) g.Node {
	return g.If(len(d.Related) > 0, h.Section(h.ID("related"), h.H2(text("Related")),
		h.Ul(h.Class("card rows"), g.Map(d.Related[:min(len(d.Related), pageSize)], func(key resource.Key) g.Node {
			res := v.report.Find(d.Cluster, key)
			return h.Li(h.Div(v.name(d.Cluster, key), h.Small(quiet, text(key.Kind))), g.Iff(res != nil, func() g.Node { return h.Div(badges(res)) }))
		})),
	))
}
