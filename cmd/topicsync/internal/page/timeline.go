package page

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

func timelineSection(s snapshot) g.Node {
	content := note(text("No recent changes."))
	if len(s.events) > 0 {
		content = g.Group{h.Ol(g.Map(s.events, eventItem)), note(code("topicsync history"), text(" has it all."))}
	} else if s.eventsUnread {
		content = note(text("The record cannot be read just now."))
	}
	return h.Section(h.ID("timeline"), h.H2(text("Timeline")), content)
}

func eventItem(e reconcile.Event) g.Node {
	return h.Li(h.Class("event-"+e.What),
		h.Div(h.B(text(e.What)), space, text(e.Name)),
		changesOf(e),
		h.Small(quiet, moment(e.Time), text(" on "+e.Cluster+", by "+person(e.By)),
			g.If(e.Commit != "", g.Group{text(" in "), code(render.ShortCommit(e.Commit))}),
			g.If(e.Review != "", g.Group{dot, link(e.Review, "Pull request")}),
		),
	)
}

func changesOf(e reconcile.Event) (changes g.Group) {
	for _, change := range e.Changes {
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
	return changes
}
