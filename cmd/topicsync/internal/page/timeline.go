package page

import (
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

const mostEvents = 30

func (v view) timelineSection(f filter) g.Node {
	var found []*reconcile.Event
	for i := range v.timeline.Events {
		if e := &v.timeline.Events[i]; !f.narrows() || v.passes(f, e) {
			found = append(found, e)
		}
	}
	return h.Section(h.ID("timeline"), h.H2(text("Timeline")), chart(found, v.timeline, time.Now()),
		v.events(found, "No changes that match.", "topicsync history", true))
}

// passes takes a resource's team and status from what it is now.
func (v view) passes(f filter, e *reconcile.Event) bool {
	values := [len(facets)]string{e.Cluster, "", e.Kind, ""}
	if f.chosen[1] != "" || f.chosen[3] != "" {
		if res := v.report.Find(e.Cluster, e.Key); res != nil {
			values = facetsOf(res)
		}
	}
	if n, _ := f.misses(values); n > 0 || len(f.words) == 0 {
		return n == 0
	}
	texts := []string{e.Name, e.Kind, e.Cluster, e.What, e.By, e.Author, e.Commit, e.Reason}
	for _, change := range e.Changes {
		texts = append(texts, change.Field)
	}
	return f.mentions(texts...)
}

func (v view) eventsOf(cluster string, key resource.Key) (found []reconcile.Event) {
	for i := range v.timeline.Events {
		if e := &v.timeline.Events[i]; e.Cluster == cluster && (e.Key == key || e.Kind == "Names" && key.Matches(e.Name)) {
			found = append(found, *e)
		}
	}
	return found
}

// subjectOf leads to what an event is about. A pause is about a cluster or a pattern.
func (v view) subjectOf(e *reconcile.Event) g.Node {
	if resource.KindNamed(e.Kind) == nil {
		return v.nameIfDefined(e.Cluster, resource.Key{Kind: resource.Topic.Name, Name: e.Name})
	}
	return v.name(e.Cluster, e.Key)
}

func (v view) historySection(key resource.Key, events []reconcile.Event) g.Node {
	found := make([]*reconcile.Event, len(events))
	for i := range events {
		found[i] = &events[i]
	}
	return h.Section(h.ID("history"), h.H2(text("History")), v.events(found, "None lately.", "topicsync history "+resource.ShellWord(key.Name), false))
}

func (v view) events(found []*reconcile.Event, none, command string, named bool) g.Node {
	list := note(text(none))
	switch {
	case len(found) > 0:
		list = h.Ol(h.Class("events"), g.Map(found[:min(len(found), mostEvents)], func(e *reconcile.Event) g.Node {
			return h.Li(h.Class("event-"+e.What), h.Data("key", e.Time.String()+e.Cluster+e.Key.String()+e.What),
				h.Div(h.B(text(e.What)), g.If(named, g.Group{space, v.subjectOf(e), h.Span(quiet, text(" on "+e.Cluster))})),
				changesOf(e), h.Small(quiet, v.byline(*e)),
			)
		}))
	case v.eventsUnread || v.waiting:
		return note(text("The record has not been read."))
	case len(v.timeline.Events) == 0:
		return note(text("No changes yet."))
	}
	return g.Group{list, note(code(command), text(" has it all, with who approved."))}
}

// byline says when an event was, and who or what caused it.
func (v view) byline(e reconcile.Event) g.Node {
	by := person(e.By)
	if author := person(e.Author); author != "" && author != by {
		by = author + ", merged by " + by
	}
	return g.Group{
		text(e.Time.Format("2006-01-02 15:04 UTC") + " ("), moment(e.Time), text("), by " + by),
		g.If(e.Commit != "", g.Group{text(" in "), v.commitLink(e.Commit)}),
		g.If(e.Review != "", g.Group{dot, link(e.Review, "Pull request")}),
	}
}

func changesOf(e *reconcile.Event) (changes g.Group) {
	const mostShown = 8
	if e.Reason != "" {
		changes = append(changes, h.Small(text(e.Reason)))
	}
	for _, change := range e.Changes[:min(len(e.Changes), mostShown)] {
		// Other events say in their own name whether the resource exists.
		if change.Field == resource.Exists && e.What != "drift" && e.What != "restore" {
			continue
		}
		values := human(e.Kind, change.Field, change.To)
		if e.What != "create" {
			values = human(e.Kind, change.Field, change.From) + " → " + values
		}
		changes = append(changes, h.Small(h.Class("change"), text(resource.ShortName(change.Field)+" "+values)), space)
	}
	return append(changes, g.If(len(e.Changes) > mostShown, h.Small(quiet, text("and "+render.Count(len(e.Changes)-mostShown, "more field")))))
}
