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

	styleSum = sha256.Sum256([]byte(style))
	policy   = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleSum[:]) +
		"'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

func respond(w http.ResponseWriter, page g.Node) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	_ = page.Render(w) // a failure means that the client has gone
}

// frame is what every page has around its content.
func frame(s snapshot, title string, content ...g.Node) g.Node {
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(text(title+" · topicsync")),
			h.Link(h.Rel("icon"), h.Href("data:,")),
			h.StyleEl(g.Raw(style)),
		),
		h.Body(
			h.Header(
				h.Strong(text("topicsync")),
				h.Nav(h.Aria("label", "Sections"), link("#attention", "Attention"), link("#resources", "Resources"), link("#timeline", "Timeline")),
				h.Span(quiet, text("As of "+time.Now().UTC().Format("15:04:05 UTC")), dot, link("./", "Refresh")),
			),
			h.Main(content...),
			h.Footer(quiet, text("topicsync "+s.version), dot, link("api/v1/status", "JSON"), dot, link("metrics", "Metrics")),
		),
	))
}
