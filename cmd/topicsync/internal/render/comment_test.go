package render

import (
	"fmt"
	"strings"
	"testing"

	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

func TestHugeCommentFitsAndKeepsWhatMattersMost(t *testing.T) {
	report := reconcile.Report{Problems: []resource.Problem{{Severity: resource.Error, File: "broken.yaml", Message: strings.Repeat("é", 100_000)}}}
	add := func(cluster, name string, action plan.Action, fields ...plan.Diff) {
		key := resource.Key{Kind: "Topic", Name: name}
		report.Resources = append(report.Resources, reconcile.Resource{Cluster: cluster, Key: key, Status: plan.Pending, Action: action, Fields: fields})
	}
	cut := plan.Diff{Field: "config.retention.ms", Git: resource.Of("1"), Live: resource.Of("2"), Outcome: plan.Write, Discards: true}
	for i := range 5000 {
		add("east", fmt.Sprint("orders-", i), plan.Update, cut)
	}
	add("west", "ledger", plan.Delete)

	comment := Comment(report)

	if len(comment) > 60_000 {
		t.Errorf("the comment has %d bytes", len(comment))
	}
	rest := comment
	for _, want := range []string{"not ready", "`Topic ledger` on `west` is **deleted**", "orders-0", "more.", "broken.yaml", "On `east`", "more.", "On `west`", "ledger"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, comment)
		}
	}
	for line := range strings.Lines(comment) {
		if strings.Count(line, "`")%2 != 0 {
			t.Errorf("a code span is left open: %s", line)
		}
	}
}
