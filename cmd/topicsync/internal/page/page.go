// Package page is the read-only status page: a front page, and one for each resource.
// It shows what the last pass read, and asks nothing of a broker or of Git.
//
// A page is a frame around sections. Each section has a file, and is a method that turns
// a view into HTML. What they share is in elements.go, through which all text goes.
package page

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// Page shows a controller.
type Page struct {
	Version  string
	Clusters []string
	Links    Links
	// Schedule says when the next pass is due, and so when what is shown has grown old.
	Schedule reconcile.Schedule
	// Latest returns the last pass, or nil before the first.
	Latest    func() *reconcile.Report
	LastSyncs func() map[string]time.Time
	Recent    func() (reconcile.Timeline, error)
	Stuck     func() bool
}

// view is the controller at one moment, so that a page's sections agree.
type view struct {
	Page
	// root leads to the front page. It is relative, so that a proxy may put the page under any path.
	root string
	// report is empty until the first pass has ended.
	report       *reconcile.Report
	waiting      bool
	timeline     reconcile.Timeline
	eventsUnread bool
}

func (p Page) view(root string) view {
	v := view{Page: p, root: root, report: p.Latest()}
	if v.waiting = v.report == nil; v.waiting {
		v.report = &reconcile.Report{}
	} else {
		timeline, err := p.Recent()
		v.timeline, v.eventsUnread = timeline, err != nil
	}
	return v
}

// ServeHTTP serves the front page.
func (p Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v, f := p.view("./"), filterOf(r.URL.Query())
	clusters := v.clusters()
	worst := v.worstHealth(clusters)
	respond(w, http.StatusOK, v.frame(worst.headline,
		h.H1(h.Class(worst.class), text(worst.headline)),
		h.Section(h.Class("clusters"), h.Aria("label", "Clusters"), g.Map(clusters, v.clusterCard)),
		v.searchSection(f),
		v.attentionSection(f),
		h.Div(h.Class("columns"), v.resourcesSection(f, worst), v.timelineSection(f)),
	))
}

// ServeResource serves a resource's page. The request's path values are cluster, kind and name.
func (p Page) ServeResource(w http.ResponseWriter, r *http.Request) {
	v, cluster, key := p.view("../../../"), r.PathValue("cluster"), keyIn(r)
	events := v.eventsOf(cluster, key)
	switch res := v.report.Find(cluster, key); {
	case res != nil:
		respond(w, http.StatusOK, v.resourcePage(v.report.Detail(res), events))
	case slices.ContainsFunc(events, func(e reconcile.Event) bool { return e.Key == key }):
		respond(w, http.StatusOK, v.absentPage(cluster, key, "Git no longer defines it.", events))
	case v.waiting:
		respond(w, http.StatusServiceUnavailable, v.absentPage(cluster, key, "The first pass has not finished.", nil))
	default:
		respond(w, http.StatusNotFound, v.absentPage(cluster, key, "Git does not define it for this cluster.", nil))
	}
}

// ServeResourceJSON serves the same as JSON.
func (p Page) ServeResourceJSON(w http.ResponseWriter, r *http.Request) {
	v, cluster, key := p.view(""), r.PathValue("cluster"), keyIn(r)
	answer := struct {
		Version  int                `json:"version"`
		Problems []resource.Problem `json:"problems"`
		Commit   string             `json:"commit"`
		ReadAt   time.Time          `json:"readAt,omitzero"`
		*reconcile.Detail
		History []reconcile.Event `json:"history"`
	}{reconcile.ReportVersion, []resource.Problem{}, v.report.Commit, v.report.ReadAt, nil, append([]reconcile.Event{}, v.eventsOf(cluster, key)...)}
	status := http.StatusOK
	if res := v.report.Find(cluster, key); res != nil {
		answer.Detail, answer.Problems = new(v.report.Detail(res)), append(answer.Problems, v.problemsOf(res)...)
	} else if status = http.StatusNotFound; v.waiting {
		status = http.StatusServiceUnavailable
	}
	if answer.Detail == nil {
		answer.Problems = append(answer.Problems, resource.Problem{Severity: resource.Error, Message: "the last pass, if there was one, had no such resource"})
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // a failure means that the client has gone
}

func keyIn(r *http.Request) resource.Key {
	key := resource.Key{Kind: r.PathValue("kind"), Name: r.PathValue("name")}
	for _, kind := range resource.Kinds() {
		if strings.EqualFold(kind.Name, key.Kind) {
			key.Kind = kind.Name
		}
	}
	return key
}
