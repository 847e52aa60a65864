package page

import (
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

func showing(report *reconcile.Report) func(target string) string {
	p := Page{
		Clusters: []string{"prod"}, Schedule: cron.Every(time.Minute), Latest: func() *reconcile.Report { return report }, Stuck: func() bool { return false },
		LastSyncs: func() map[string]time.Time { return nil },
		Recent:    func() (reconcile.Timeline, error) { return reconcile.Timeline{}, nil },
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
		"/": "And 9990 more resources", "/?q=ORDERS-99+prod&page=2": "51–100 of 100", "/?page=99999": "9951–10000 of 10000",
		"/?page=-1": "1–50 of 10000", "/?q=%22%3E%3Cscript%3E": "Nothing matches",
	} {
		body := get(target)
		if !strings.Contains(body, want) || len(body) > 64<<10 || strings.Count(body, "<script") != 1 || strings.Contains(body, "javascript:") {
			t.Errorf("%s should be small and inert, and say %q:\n%s", target, want, body)
		}
	}
}

func TestTheWorstComesFirst(t *testing.T) {
	purge := []plan.Diff{{Field: "config.retention.ms", Outcome: plan.Drift, HandDiscards: true}}
	report, worstFirst := &reconcile.Report{}, []reconcile.Resource{
		{Status: plan.Failed}, {Status: plan.InSync, Health: "offline"}, {Status: plan.Drifted, Fields: purge},
		{Status: plan.Blocked}, {Status: plan.Drifted}, {Status: plan.Pending}, {Status: plan.InSync},
	}
	for i, res := range slices.Backward(worstFirst) {
		res.Cluster, res.Key = "prod", resource.Key{Kind: "Topic", Name: fmt.Sprint("rank-", i)}
		report.Resources = append(report.Resources, res)
	}
	_, list, _ := strings.Cut(showing(report)("/"), `id="resources"`)
	if got := strings.Join(regexp.MustCompile(`>rank-\d`).FindAllString(list, -1), ""); got != ">rank-0>rank-1>rank-2>rank-3>rank-4>rank-5>rank-6" {
		t.Errorf("the order is %s", got)
	}
}

func TestOldDataIsCalledOld(t *testing.T) {
	for age, isOld := range map[time.Duration]bool{90 * time.Second: false, 10 * time.Minute: true} {
		if body := showing(&reconcile.Report{ReadAt: time.Now().Add(-age)})("/"); strings.Contains(body, "a pass is overdue") != isOld {
			t.Errorf("%s after a pass that is due each minute:\n%s", age, body)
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
