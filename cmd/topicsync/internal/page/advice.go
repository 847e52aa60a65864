package page

import (
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/docs"
	"topicsync/reconcile"
)

// adviceSection is the manual's entry on why a resource is blocked, for whoever has only the page at hand.
func adviceSection(res *reconcile.Resource) g.Node {
	if res.Help == "" {
		return nil
	}
	_, anchor, _ := strings.Cut(res.Help, "#")
	entry := docs.Blocked()[anchor]
	return h.Section(h.ID("advice"), h.H2(text("What to do")), h.Div(h.Class("card"), h.H3(text(entry.Title)), g.Map(entry.Advice, paragraph), note(text("From "), code(res.Help))))
}

func paragraph(marked string) g.Node {
	var parts g.Group
	for i, part := range strings.Split(marked, "`") {
		parts = append(parts, []func(string) g.Node{text, code}[i%2](part))
	}
	return h.P(parts)
}
