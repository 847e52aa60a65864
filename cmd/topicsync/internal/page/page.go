// Package page is the read-only status page. It is rendered here and has no script.
//
// A page is a frame around sections. Each section has a file, and is a function from
// a snapshot to HTML. What they share is in elements.go, through which all text goes.
package page

import (
	"net/http"
	"net/url"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/reconcile"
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
	respond(w, frontPage(p.snapshot(), r.URL.Query()))
}

// snapshot is the controller at one moment, so that a page's sections agree.
type snapshot struct {
	version string
	// report is empty until the first pass has ended.
	report       *reconcile.Report
	waiting      bool
	clusters     []cluster
	health       health
	events       []reconcile.Event
	eventsUnread bool
}

func (p Page) snapshot() snapshot {
	s := snapshot{version: p.Version, report: p.Latest()}
	if s.waiting = s.report == nil; s.waiting {
		s.report = &reconcile.Report{}
	} else {
		events, err := p.Recent()
		s.events, s.eventsUnread = events, err != nil
	}
	synced := p.LastSyncs()
	for _, name := range p.Clusters {
		s.clusters = append(s.clusters, describeCluster(name, s.report, synced[name]))
	}
	if s.health = worstHealth(s.clusters); p.Stuck() {
		s.health = stuck
	}
	return s
}

func frontPage(s snapshot, query url.Values) g.Node {
	return frame(s, s.health.headline,
		h.H1(h.Class(s.health.class), text(s.health.headline)),
		clustersSection(s),
		attentionSection(s),
		h.Div(h.Class("columns"), resourcesSection(s, query), timelineSection(s)),
	)
}
