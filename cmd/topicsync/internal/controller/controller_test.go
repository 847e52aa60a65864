package controller

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"topicsync/cmd/topicsync/internal/redact"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

func TestHolderLastsUntilItIsDamaged(t *testing.T) {
	cache := cacheDir(t.TempDir())
	holder := func() string {
		id, err := cache.holder()
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	first := holder()
	if again := holder(); again != first {
		t.Errorf("the holder went from %s to %s", first, again)
	}
	if err := os.WriteFile(cache.path(holderFile), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if fresh := holder(); fresh == first || fresh == "" {
		t.Errorf("after damage the holder is %q", fresh)
	}
}

func TestSecondPassWaitsForTheFirst(t *testing.T) {
	cache := cacheDir(t.TempDir())
	unlock, err := cache.lock(t.Context(), func() { t.Error("the first pass waited") })
	if err != nil {
		t.Fatal(err)
	}
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	if _, err := cache.lock(ctx, giveUp); err == nil {
		t.Fatal("two passes held the lock")
	}
	second, err := cache.lock(t.Context(), unlock)
	if err != nil {
		t.Fatalf("the second pass did not get its turn: %v", err)
	}
	second()
}

func TestOnlyFinishedClustersCountAsSynced(t *testing.T) {
	report := reconcile.Report{
		Interrupted: true,
		Clusters:    []reconcile.ClusterReport{{Name: "a"}, {Name: "b", Error: "down"}, {Name: "c"}},
		Problems:    []resource.Problem{{Severity: resource.Error, Cluster: "c"}, {Severity: resource.Error, File: "bad.yaml"}},
	}
	if got := syncedClusters(report); !slices.Equal(got, []string{"a"}) {
		t.Errorf("got %v, want only a", got)
	}
	report.Problems = []resource.Problem{{Severity: resource.Error, Message: "Git is down"}}
	if got := syncedClusters(report); got != nil {
		t.Errorf("got %v, want none", got)
	}
}

func TestReportsHideSecretsAndKeepNames(t *testing.T) {
	c := &Controller{cache: cacheDir(t.TempDir()), secrets: new(redact.Secrets)}
	c.secrets.Add("orders")
	got := c.forShowing(reconcile.Report{
		Problems:  []resource.Problem{{Message: "orders"}},
		Clusters:  []reconcile.ClusterReport{{Error: "orders"}},
		Resources: []reconcile.Resource{{Key: resource.Key{Name: "orders"}, Message: "orders"}},
	})
	if strings.Contains(got.Problems[0].Message+got.Clusters[0].Error+got.Resources[0].Message, "orders") || got.Resources[0].Name != "orders" {
		t.Errorf("got %+v", got)
	}
}

func TestProblemLogHasOnlyNews(t *testing.T) {
	var out strings.Builder
	problems := ProblemLog{Log: slog.New(slog.NewTextHandler(&out, nil))}
	blocked := func(why string) reconcile.Report {
		return reconcile.Report{Resources: []reconcile.Resource{{Key: resource.Key{Kind: "Topic", Name: "a"}, Status: plan.Blocked, Message: why}}}
	}
	outage := reconcile.Report{Interrupted: true, Problems: []resource.Problem{{Severity: resource.Error, Message: "down"}}}
	for i, step := range []struct {
		report reconcile.Report
		want   string
	}{
		{blocked("one"), `msg=blocked resource="Topic a" reason=one`}, {blocked("one"), ""}, {blocked("two"), "reason=two"},
		{outage, "reason=down"}, {outage, ""}, {blocked("two"), ""},
		{reconcile.Report{}, "cleared"}, {reconcile.Report{}, ""}, {blocked("two"), "reason=two"},
	} {
		out.Reset()
		problems.Report(step.report)
		if got := out.String(); !strings.Contains(got, step.want) || (got == "") != (step.want == "") {
			t.Errorf("pass %d logged %q, want %q", i+1, got, step.want)
		}
	}
}
