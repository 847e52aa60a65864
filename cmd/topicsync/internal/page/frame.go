package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"net/http"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

var (
	//go:embed page.css
	style string
	//go:embed refresh.js
	script string

	policy = "default-src 'none'; style-src " + allowed(style) + "; script-src " + allowed(script) +
		"; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

func allowed(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func respond(w http.ResponseWriter, status int, page g.Node) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.WriteHeader(status)
	_ = page.Render(w) // a failure means that the client has gone
}

// frame is what every page has around its content.
func (v view) frame(title string, content ...g.Node) g.Node {
	read := text("No pass yet")
	if !v.report.ReadAt.IsZero() {
		read = g.Group{text("As of " + v.report.ReadAt.Format("15:04:05 UTC") + ", "), moment(v.report.ReadAt)}
	}
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(text(title+" · topicsync")),
			h.Link(h.Rel("icon"), h.Href("data:,")),
			h.StyleEl(g.Raw(style)),
		),
		h.Body(
			h.P(h.ID("unreachable"), h.Class("banner failed"), h.Role("alert"), g.Attr("hidden"), text("topicsync does not answer, so this page is out of date.")),
			h.Div(h.ID("page"),
				h.Header(
					h.Strong(link(v.root, "topicsync")),
					h.Nav(h.Aria("label", "Sections"), link(v.root+"#attention", "Attention"), link(v.root+"#resources", "Resources"), link(v.root+"#timeline", "Timeline")),
					h.Span(quiet, read),
				),
				h.Div(h.Role("status"), v.staleness()),
				h.Main(content...),
				h.Footer(quiet, text("topicsync "+v.Version), dot, link(v.root+"api/v1/status", "JSON"), dot, link(v.root+"metrics", "Metrics")),
			),
			h.Script(g.Raw(script)),
		),
	))
}

// staleness speaks once two passes that were due have not ended.
func (v view) staleness() g.Node {
	const grace = time.Minute
	read := v.report.ReadAt
	if read.IsZero() || !v.Stuck() && time.Since(v.Schedule.Next(v.Schedule.Next(read))) < grace {
		return nil
	}
	return h.P(h.Class("banner failed"), text("This is out of date: the clusters were last read "), moment(read), text(", and a pass is overdue."))
}
