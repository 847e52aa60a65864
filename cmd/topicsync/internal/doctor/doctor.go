// Package doctor checks all that a pass depends on, and says how to mend what fails.
package doctor

import (
	"context"
	"slices"
	"sync"
	"time"

	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// longestCheck ends a check whose server keeps answering, each time within its own timeout.
const longestCheck = 5 * time.Minute

// Check is a finding, and the cluster that it is about, if any.
type Check struct {
	Cluster string `json:"cluster,omitempty"`
	provider.Finding
}

// Configuration reports a file's problems, or that it has none.
func Configuration(file string, problems []resource.Problem) []Check {
	return about("", findingsOf("configuration", file, problems)...)
}

// Examine checks the cache, the repository, the forge and the named clusters.
func Examine(ctx context.Context, parts controller.Parts, clusters []string) []Check {
	connections := make([][]provider.Finding, len(clusters))
	var connecting sync.WaitGroup
	for i, name := range clusters {
		connecting.Go(func() { connections[i] = diagnose(ctx, parts, name, provider.Diagnoser.DiagnoseConnection) })
	}
	findings, readable := examineRepository(ctx, parts)
	connecting.Wait()

	checks := about("", findings...)
	for i, name := range clusters {
		checks = append(checks, about(name, connections[i]...)...)
		if readable && connections[i][0].Status != provider.Failed {
			checks = append(checks, about(name, examineCluster(ctx, parts, name)...)...)
		} else {
			checks = append(checks, about(name, skipped("permissions", "the repository and the connection"))...)
		}
	}
	return checks
}

// Failures counts the checks that failed.
func Failures(checks []Check) int {
	return len(slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return c.Status != provider.Failed }))
}

func about(cluster string, findings ...provider.Finding) (checks []Check) {
	for _, finding := range findings {
		checks = append(checks, Check{cluster, finding})
	}
	return checks
}

func skipped(check, needs string) provider.Finding {
	return provider.Finding{Check: check, Status: provider.Skipped, Message: "needs " + needs}
}

// findingsOf has a finding for each problem, and a good one unless there is an error.
func findingsOf(check, news string, problems []resource.Problem) (findings []provider.Finding) {
	if !slices.ContainsFunc(problems, func(p resource.Problem) bool { return p.Severity == resource.Error }) {
		findings = append(findings, provider.Found(check, news, nil))
	}
	for _, problem := range problems {
		status := provider.Warning
		if problem.Severity == resource.Error {
			status = provider.Failed
		}
		findings = append(findings, provider.Finding{Check: check, Status: status, Message: problem.String()})
	}
	return findings
}

// withDeadline runs one check.
func withDeadline(ctx context.Context, name string, check func(context.Context) (news string, err error)) provider.Finding {
	ctx, cancel := context.WithTimeout(ctx, longestCheck)
	defer cancel()
	news, err := check(ctx)
	return provider.Found(name, news, err)
}
