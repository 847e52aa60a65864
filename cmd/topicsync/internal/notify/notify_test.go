package notify

import (
	"fmt"
	"strings"
	"testing"

	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

func pass(resources ...reconcile.Resource) reconcile.Report {
	return reconcile.Report{Clusters: []reconcile.ClusterReport{{Name: "prod"}}, Resources: resources}
}

func drift(name, live string) reconcile.Resource {
	return reconcile.Resource{
		Cluster: "prod", Key: resource.Key{Kind: "Topic", Name: name}, Status: plan.Drifted, Action: plan.None,
		Fields: []plan.Diff{{Field: "config.retention.ms", Git: resource.Of("1"), Live: resource.Of(live), Outcome: plan.Drift}},
	}
}

func outage(message string) reconcile.Report {
	return reconcile.Report{
		Clusters: []reconcile.ClusterReport{{Name: "prod", Error: message}},
		Problems: []resource.Problem{{Severity: resource.Error, Cluster: "prod", Message: message}},
	}
}

func toEveryone(event) (string, bool) { return "", true }

func TestEachEventIsQueuedOnce(t *testing.T) {
	drifted, unreadable := pass(drift("orders", "2")), drift("orders", "2")
	unreadable.Status, unreadable.Fields = plan.Failed, nil
	for name, c := range map[string]struct {
		passes []reconcile.Report
		want   int
	}{
		"drift that lasts":             {[]reconcile.Report{drifted, drifted}, 1},
		"drift that moves":             {[]reconcile.Report{drifted, pass(drift("orders", "3"))}, 2},
		"drift that returns":           {[]reconcile.Report{drifted, pass(), drifted}, 2},
		"drift across an outage":       {[]reconcile.Report{drifted, outage("refused"), drifted}, 2},
		"drift across a failed read":   {[]reconcile.Report{drifted, pass(unreadable), drifted}, 2},
		"outage whose message changes": {[]reconcile.Report{outage("refused"), outage("timed out")}, 1},
		"two outages":                  {[]reconcile.Report{outage("refused"), pass(), outage("refused")}, 2},
	} {
		o := outbox{Known: map[string]string{}, Queues: map[string]queue{}}
		for _, report := range c.passes {
			o.note(report, "", toEveryone)
		}
		if len(o.Queues[""].Unsent) != c.want {
			t.Errorf("%s: want %d lines, got %q", name, c.want, o.Queues[""].Unsent)
		}
	}
}

func TestBurstIsSummarisedAndMentionsNobody(t *testing.T) {
	report := pass()
	for i := range 500 {
		report.Resources = append(report.Resources, drift(fmt.Sprint("`<!channel> @here\n", i), "2"))
	}
	o := outbox{Known: map[string]string{}, Queues: map[string]queue{}}
	o.note(report, "", toEveryone)
	text := o.Queues[""].message()
	if !strings.Contains(text, "500 events") || !strings.Contains(text, "490 more") || strings.Count(text, "\n") != 11 ||
		strings.Contains(text, "<") || strings.Contains(text, "@here") {
		t.Error(text)
	}
}
