package render

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

const retention = "config.retention.ms"

var (
	of                 = resource.Of
	days3, week, month = of("259200000"), of("604800000"), of("2592000000")
)

func topic(name string, status plan.Status, action plan.Action, fields ...plan.Diff) reconcile.Resource {
	return reconcile.Resource{Cluster: "prod", Key: resource.Key{Kind: "Topic", Name: name}, Status: status, Action: action, Fields: fields}
}

func sample() reconcile.Report {
	drifted := topic("payments", plan.Drifted, plan.None, plan.Diff{Field: retention, Git: week, Live: month, Outcome: plan.Drift, Discards: true})
	drifted.Review = &reconcile.Review{Branch: "b", Number: 12, URL: "https://git.example.com/pulls/12"}
	return reconcile.Report{
		Summary: reconcile.Summary{Add: 1, Change: 1, Drifted: 1, InSync: 412},
		Resources: []reconcile.Resource{
			topic("audit", plan.InSync, plan.None),
			topic("orders", plan.Pending, plan.Update, plan.Diff{Field: retention, Git: days3, Live: week, Outcome: plan.Write, Discards: true}),
			drifted,
			topic("refunds", plan.Pending, plan.Create, plan.Diff{Field: "partitions", Git: of("6")}, plan.Diff{Field: "replicationFactor", Git: of("3")}),
		},
	}
}

func show(t *testing.T, p Printer, view View, report reconcile.Report) string {
	t.Helper()
	var out strings.Builder
	p.Out = &out
	if err := p.Report(view, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expect(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func TestPlanAsText(t *testing.T) {
	want := `prod
  + Topic refunds    create   6 partitions, replication factor 3
  ~ Topic orders     update   retention.ms 7d → 3d   (can discard data)
  ! Topic payments   drifted  retention.ms is 30d, Git says 7d   pull request #12

Plan: 1 to add, 1 to change, 0 to destroy. 1 drifted, 0 blocked, 412 in sync.
`
	if diff := cmp.Diff(want, show(t, Printer{Format: Text}, Plan, sample())); diff != "" {
		t.Error(diff)
	}
	expect(t, show(t, Printer{Format: Text, Colour: true}, Plan, sample()), "\x1b[32m+\x1b[0m Topic refunds    \x1b[32mcreate\x1b[0m   6")
}

func TestPlanAsMarkdown(t *testing.T) {
	expect(t, show(t, Printer{Format: Markdown}, Plan, sample()), "**Plan: 1 to add,", "### `prod`",
		"| `Topic orders` | update | `retention.ms 7d → 3d` **can discard data** |", "[pull request #12](https://git.example.com/pulls/12)")
}

func TestEachOutcomeHasItsWords(t *testing.T) {
	gone := plan.Diff{Field: resource.Exists, Git: resource.Present, Live: resource.Absent, Outcome: plan.Drift}
	back := plan.Diff{Field: resource.Exists, Git: resource.Present, Live: resource.Absent, Outcome: plan.Write}
	blocked := topic("a", plan.Blocked, plan.None, plan.Diff{Field: "partitions", Git: of("4"), Live: of("8"), Outcome: plan.Block})
	blocked.File, blocked.Line, blocked.Message = "a.yaml", 3, "cannot shrink"
	for want, res := range map[string]reconcile.Resource{
		"! Topic a   drifted  deleted outside Git":                                  topic("a", plan.Drifted, plan.None, gone),
		"+ Topic a   restore  deleted outside Git, recreated empty":                 topic("a", plan.Pending, plan.Restore, back),
		"= Topic a   adopt\n":                                                       topic("a", plan.Pending, plan.Adopt),
		"x Topic a   blocked  partitions is 8, Git says 4\n      a.yaml:3: cannot ": blocked,
		"- Topic a   delete   removed from Git   (discards its data)": topic("a", plan.Pending, plan.Delete,
			plan.Diff{Field: resource.Exists, Git: resource.Absent, Live: resource.Present, Outcome: plan.Write}),
		"retention.ms -1 → unset (inherits 7d)   (can discard data)": topic("a", plan.Pending, plan.Update,
			plan.Diff{Field: retention, Live: of("-1"), Inherited: week, Outcome: plan.Write, Discards: true}),
	} {
		expect(t, show(t, Printer{}, Plan, reconcile.Report{Resources: []reconcile.Resource{res}}), want)
	}
}

func TestOnlyStatusShowsTimesAndOverrides(t *testing.T) {
	res, at := topic("a", plan.InSync, plan.None), time.Date(2025, 1, 2, 3, 4, 5, 0, time.UTC)
	res.Undeclared = resource.Fields{"config.segment.bytes": "1073741824"}
	report := reconcile.Report{Resources: []reconcile.Resource{res}, Clusters: []reconcile.ClusterReport{
		{Name: "prod", LastChange: at, LastCommit: "0123456789ab", LastSync: at.Add(time.Hour), Discovered: 2, Discovery: &reconcile.Review{Number: 7}},
	}}
	expect(t, show(t, Printer{}, Status, report), "last changed 2025-01-02 03:04:05 UTC at commit 01234567; last synced 2025-01-02 04:04:05 UTC",
		"segment.bytes is 1Gi, an override that is not in Git", "2 resources not in Git, offered for adoption   pull request #7")
	if got := show(t, Printer{}, Plan, report); strings.Contains(got, "2025") || strings.Contains(got, "segment") {
		t.Error(got)
	}
}

func TestAFailedPassDoesNotReadAsNothingToDo(t *testing.T) {
	got := show(t, Printer{}, Plan, reconcile.Report{Problems: []resource.Problem{{Severity: resource.Error, Cluster: "prod", Message: "unreachable"}}})
	if want := "error: prod: unreachable\n\nPlan failed: 1 error.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAProblemIsSaidOnce(t *testing.T) {
	invalid, unread := topic("a", plan.Blocked, plan.None), topic("b", plan.Failed, plan.None)
	invalid.File, invalid.Line, invalid.Message = "a.yaml", 3, "misspelt"
	got := show(t, Printer{}, Plan, reconcile.Report{
		Resources: []reconcile.Resource{invalid, unread},
		Clusters:  []reconcile.ClusterReport{{Name: "prod", Error: "down"}},
		Problems:  []resource.Problem{{File: "a.yaml", Line: 3, Message: "misspelt"}, {Cluster: "prod", Message: "down"}},
	})
	if strings.Count(got, "misspelt") != 1 || !strings.Contains(got, "Topic a") || strings.Contains(got, "Topic b") {
		t.Error(got)
	}
}

func TestJSONArraysAreNeverNull(t *testing.T) {
	expect(t, show(t, Printer{Format: JSON}, Plan, reconcile.Report{}), `"version": 1`, `"problems": []`, `"resources": []`)
	expect(t, show(t, Printer{Format: JSON}, Plan, sample()), `"fields": []`, `"git": "259200000"`, `"live": null`)
}

func TestUsersTextStaysText(t *testing.T) {
	res := topic("a\x1b[2J\nb\u202e", plan.Failed, plan.None)
	res.Message, res.Review = "`x` | @all <b>", &reconcile.Review{Number: 1, URL: "javascript:alert(1)"}
	report := reconcile.Report{Resources: []reconcile.Resource{res}}
	expect(t, show(t, Printer{}, Plan, report), `Topic a\x1b[2J\nb\u202e`)
	expect(t, show(t, Printer{Format: Markdown}, Plan, report), "| `Topic a\\x1b[2J\\nb\\u202e` | failed | `` `x` \\| @all <b> ``<br>`pull request #1` |\n")
}

func TestHistory(t *testing.T) {
	events := []reconcile.Event{{
		Cluster: "prod", Key: resource.Key{Kind: "Topic", Name: "a"}, What: "update", By: "a\tb", Commit: "0123456789",
		Changes: []reconcile.FieldChange{{Field: retention, From: week, To: month}},
	}}
	for format, want := range map[Format][]string{
		Text:     {`prod  Topic a  update  by a\tb, commit 01234567`, "retention.ms 7d → 30d"},
		Markdown: {"| `update` | `retention.ms 7d → 30d` |"},
		JSON:     {`"events": [`, `"to": "2592000000"`, `"problems": []`},
	} {
		var out strings.Builder
		if err := (Printer{Out: &out, Format: format}).History(events, nil); err != nil {
			t.Fatal(err)
		}
		expect(t, out.String(), want...)
	}
}
