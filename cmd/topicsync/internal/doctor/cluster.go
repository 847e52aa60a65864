package doctor

import (
	"context"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/provider"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// diagnose puts one question to a cluster's provider.
func diagnose(ctx context.Context, parts controller.Parts, cluster string, ask func(provider.Diagnoser, context.Context) []provider.Finding) []provider.Finding {
	ctx, cancel := context.WithTimeout(ctx, longestCheck)
	defer cancel()
	broker, err := parts.Provider(cluster)
	if err != nil {
		return []provider.Finding{provider.Found("connection", "", err)}
	}
	defer broker.Close()
	if diagnoser, ok := broker.(provider.Diagnoser); ok {
		return ask(diagnoser, ctx)
	}
	return []provider.Finding{skipped("connection", "a broker that can be diagnosed")}
}

// examineCluster learns from a plan what a pass would touch, and asks whether it may.
func examineCluster(ctx context.Context, parts controller.Parts, cluster string) []provider.Finding {
	report, err := planOf(ctx, parts, cluster)
	if err != nil {
		return []provider.Finding{provider.Found("plan", "", err)}
	}
	var needs []provider.Need
	writes := parts.Config.Clusters[cluster].Mode != config.Observe
	for _, r := range report.Resources {
		if r.Action != plan.Release {
			needs = append(needs, provider.Need{Key: r.Key, Write: writes && r.Status != plan.Unmanaged, Delete: writes && r.Action == plan.Delete})
		}
	}
	permissions := diagnose(ctx, parts, cluster, func(d provider.Diagnoser, ctx context.Context) []provider.Finding {
		return d.DiagnosePermissions(ctx, needs)
	})
	for _, c := range report.Clusters {
		if c.Health != "" {
			message := c.Health + ". That affects " + render.Count(c.Down+c.Degraded, "defined resource") + ". Look for a stopped broker or a failed task, and see: topicsync status"
			permissions = append(permissions, provider.Finding{Check: "health", Status: provider.Warning, Message: message})
		}
	}
	return append(permissions, findingsOf("plan", render.Count(len(report.Resources), "resource"), problemsOf(report))...)
}

func planOf(ctx context.Context, parts controller.Parts, cluster string) (reconcile.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, longestCheck)
	defer cancel()
	c, err := controller.Open(parts.Config, parts.Secrets, parts.Log)
	if err != nil {
		return reconcile.Report{}, err
	}
	defer c.Close()
	return c.Plan(ctx, reconcile.Options{Cluster: cluster}), nil
}

// problemsOf sums up what plan would show in full.
func problemsOf(report reconcile.Report) []resource.Problem {
	const shown = 5
	var problems []resource.Problem
	add := func(severity resource.Severity, message string) {
		problems = append(problems, resource.Problem{Severity: severity, Message: message})
	}
	for _, problem := range report.Problems {
		if problem.Severity == resource.Error && len(problems) < shown {
			problems = append(problems, problem)
		}
	}
	for _, cluster := range report.Clusters {
		if cluster.Error != "" && len(problems) == 0 {
			add(resource.Error, cluster.Error)
		}
	}
	if n := report.Summary.Failed; n > 0 {
		add(resource.Error, render.Count(n, "resource")+" would fail. See why with: topicsync plan")
	}
	if n := report.Summary.Blocked; n > 0 {
		add(resource.Warning, render.Count(n, "resource")+" would be blocked. See why with: topicsync plan")
	}
	return problems
}
