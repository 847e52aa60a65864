// Package page is the read-only status page. It is rendered here and has no script.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"time"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string

	styleSum = sha256.Sum256([]byte(style))
	policy   = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleSum[:]) +
		"'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) },
		"plain": render.Plain, "count": render.Count, "short": render.ShortCommit, "field": resource.ShortName,
		"human": human, "side": side, "ago": ago, "person": person,
		"stamp": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	}).Parse(markup))
)

// Page shows a controller.
type Page struct {
	Version  string
	Clusters []string
	// Latest returns the last pass, or nil before the first.
	Latest    func() *reconcile.Report
	LastSyncs func() map[string]time.Time
	Recent    func() ([]reconcile.Event, error)
	Stuck     func() bool
}

func (p Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var out bytes.Buffer
	if err := layout.Execute(&out, p.view(r)); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	_, _ = out.WriteTo(w) // a failure means that the client has gone
}
