package page

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

func showing(report *reconcile.Report) func(target string) string {
	p := Page{
		Clusters: []string{"prod"}, Latest: func() *reconcile.Report { return report }, Stuck: func() bool { return false },
		LastSyncs: func() map[string]time.Time { return nil },
		Recent:    func() ([]reconcile.Event, error) { return nil, nil },
	}
	return func(target string) string {
		recorder := httptest.NewRecorder()
		p.ServeHTTP(recorder, httptest.NewRequest("GET", target, nil))
		return recorder.Body.String()
	}
}

func tenThousand() *reconcile.Report {
	report := &reconcile.Report{Clusters: []reconcile.ClusterReport{{Name: "prod"}}}
	for i := range 10_000 {
		report.Resources = append(report.Resources, reconcile.Resource{
			Cluster: "prod", Key: resource.Key{Kind: "Topic", Name: fmt.Sprintf("orders-%04d", i)}, Status: plan.Drifted,
			Review: &reconcile.Review{URL: "javascript:alert(1)"},
		})
	}
	return report
}

func TestPageStaysSmallAndInert(t *testing.T) {
	get := showing(tenThousand())
	for target, want := range map[string]string{
		"/": "And 9980 more resources", "/?q=ORDERS-99+prod&page=2": "51–100 of 100", "/?page=99999": "9951–10000 of 10000",
		"/?page=-1": "1–50 of 10000", "/?q=%22%3E%3Cscript%3E": "Nothing matches",
	} {
		body := get(target)
		if !strings.Contains(body, want) || len(body) > 64<<10 || strings.Contains(body, "<script") || strings.Contains(body, "javascript:") {
			t.Errorf("%s should be small and inert, and say %q:\n%s", target, want, body)
		}
	}
}

func TestOnlyWebAddressesAreLinked(t *testing.T) {
	for address, linked := range map[string]bool{
		"https://git.example/acme/topics/pulls/1": true, "HTTP://git.example/1": true, "?q=a:b#resources": true,
		"javascript:x": false, "JavaScript:x": false, " javascript:x": false, "java\tscript:x": false, "data:text/html,x": false,
	} {
		if got := fmt.Sprint(link(address, "label")); strings.Contains(got, "href") != linked || !strings.Contains(got, "label") {
			t.Errorf("%q gives %s", address, got)
		}
	}
}

func TestPageBeforeTheFirstPass(t *testing.T) {
	if body := showing(nil)("/"); !strings.Contains(body, "Waiting for the first pass") {
		t.Error(body)
	}
}

func BenchmarkSearch(b *testing.B) {
	get := showing(tenThousand())
	for b.Loop() {
		get("/?q=orders-99")
	}
}
