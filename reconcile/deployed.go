package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/checks"
	"topicsync/reconcile/internal/source"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// This file judges a commit, or a pull request, by a pass's report.

// blame says which of a cluster's troubles a commit has brought.
type blame struct {
	resources map[resource.Key]bool
	// known holds the problems that were there before it, wherever in their files.
	known map[resource.Problem]bool
}

// A nil blame puts everything on the commit.
func (b *blame) forResource(res Resource) bool { return b == nil || b.resources[res.Key] }

func (b *blame) forProblem(p resource.Problem) bool { return b == nil || !b.known[anywhere(p)] }

func anywhere(p resource.Problem) resource.Problem {
	p.Line = 0
	return p
}

// blameSince compares the definitions with those of the last commit that has been judged. Those since were pushed as one.
func (f *feedback) blameSince(ctx context.Context, snap *snapshot, cluster string) *blame {
	judged := f.checks.LastJudged(ctx, cluster, func(yield func(string) bool) {
		for commit, err := range snap.history.Line(ctx, snap.commit) {
			if err != nil || commit.ID != snap.commit && !yield(commit.ID) {
				return
			}
		}
	})
	if _, err := snap.history.Commit(ctx, cmp.Or(judged, snap.commit)); judged == "" || err != nil {
		return nil
	}
	before, err := snap.source.At(judged)
	if err != nil {
		return nil
	}
	b := &blame{resources: source.Differences(before.Catalog.For(cluster), snap.Catalog.For(cluster)), known: map[resource.Problem]bool{}}
	for _, problem := range before.Problems {
		b.known[anywhere(problem)] = true
	}
	return b
}

func isStuck(res Resource) bool { return res.Status == plan.Blocked || res.Status == plan.Failed }

// deployed judges a commit on what it changed, and mentions what is still wrong from before.
func deployed(report Report, c ClusterReport, blameFor func() *blame) checks.Outcome {
	if failure := cmp.Or(c.Error, c.distrust); failure != "" {
		return checks.Outcome{State: forge.Failure, Text: failure}
	}
	var summary Summary
	var troubled []Resource
	for _, res := range report.Resources {
		if res.Cluster == c.Name && (isStuck(res) || res.Status == plan.Pending) {
			troubled = append(troubled, res)
		} else if res.Cluster == c.Name && res.Action != plan.Restore {
			summary.count(res)
		}
	}
	problems := slices.DeleteFunc(slices.Clone(report.Problems), func(p resource.Problem) bool {
		return p.Severity != resource.Error || p.File == "" || !report.Concerns(c.Name, p)
	})
	outcome := checks.Outcome{State: forge.Success, Text: "Applied: " + summary.Work(true)}
	if len(troubled)+len(problems) == 0 {
		return outcome
	}
	b := blameFor()
	if i := slices.IndexFunc(troubled, func(res Resource) bool { return isStuck(res) && b.forResource(res) }); i >= 0 {
		return about(troubled[i], forge.Failure, reasonOf(troubled[i]))
	} else if i := slices.IndexFunc(problems, b.forProblem); i >= 0 {
		return checks.Outcome{State: forge.Failure, Text: problems[i].String()}
	} else if i := slices.IndexFunc(troubled, b.forResource); i >= 0 {
		return about(troubled[i], forge.Pending, reasonOf(troubled[i]))
	}
	if len(troubled) == 0 {
		outcome.Text += ". An older error remains in " + problems[0].File
		return outcome
	}
	first := troubled[max(0, slices.IndexFunc(troubled, isStuck))]
	if outcome.Text += fmt.Sprintf(". Still %s from before: %s", first.Status, first.Key); len(troubled) > 1 {
		outcome.Text += fmt.Sprintf(" and %d more", len(troubled)-1)
	}
	return outcome
}

func about(res Resource, state forge.StatusState, text string) checks.Outcome {
	outcome := checks.Outcome{State: state, Text: text, Page: PagePath(res.Cluster, res.Key)}
	if res.Review != nil {
		outcome.URL = res.Review.URL
	}
	return outcome
}

// merging judges a pull request by the plan of its merge.
func merging(report Report) checks.Outcome {
	outcome := checks.Outcome{State: forge.Failure, Interrupted: report.Interrupted}
	if i := slices.IndexFunc(report.Clusters, func(c ClusterReport) bool { return c.Error != "" }); i >= 0 {
		outcome.Text = report.Clusters[i].Error
	} else if i := slices.IndexFunc(report.Problems, func(p resource.Problem) bool { return p.Severity == resource.Error }); i >= 0 {
		outcome.Text = report.Problems[i].String()
	} else if i := slices.IndexFunc(report.Resources, isStuck); i >= 0 {
		outcome.Text = reasonOf(report.Resources[i])
	} else {
		outcome.State, outcome.Text = forge.Success, report.Summary.Work(false)
	}
	return outcome
}

// reasonOf names the resource once, since a status has little room.
func reasonOf(res Resource) string {
	if isStuck(res) {
		res.Held = ""
	}
	if res.Held == "" && strings.HasPrefix(res.Message, res.String()+" ") {
		return res.Message
	}
	return res.String() + ": " + cmp.Or(res.Held, res.Message, "not applied yet")
}
