package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/review"
)

// This file chooses which pull requests a pass plans, and says each plan.

// These keep a crowd of pull requests, or a cluster that is down, from holding up the next deploy.
const (
	plansPerPass = 20
	timeForPlans = 30 * time.Second
)

// candidate is a pull request or, with no number, a commit in a merge queue.
type candidate struct {
	forge.PullRequest
	// inputs is a digest of what its plan depends on.
	inputs string
	// recheck says that the forge has a plan of it, and the notebook does not say of what.
	recheck bool
	turn    int
}

func (c candidate) id() string {
	if c.Number == 0 {
		return c.Branch
	}
	return strconv.Itoa(c.Number)
}

func (f *feedback) planPullRequests(ctx context.Context, snap *snapshot) {
	if f.err != nil {
		return
	}
	now := *snap
	var all []candidate
	if all, f.err = f.candidates(ctx, &now); f.err != nil || now.refs.Head() != snap.commit {
		return
	}
	open := map[string]saidPlan{}
	for _, c := range all {
		if last, noted := f.said.Pulls[c.id()]; noted {
			open[c.id()] = last
		}
	}
	f.said.Pulls = open
	due := slices.DeleteFunc(all, func(c candidate) bool { return open[c.id()].Inputs == c.inputs })
	f.order(ctx, due)

	left, deadline := plansPerPass, f.r.cfg.Clock.Now().Add(timeForPlans)
	for _, c := range due {
		if left == 0 || f.err != nil || ctx.Err() != nil || f.r.cfg.Clock.Now().After(deadline) {
			return
		}
		last := f.said.Pulls[c.id()]
		before := last.Status
		last.Inputs, last.Tries = "", last.Tries+1
		if f.planPullRequest(ctx, &now, c, &last) {
			last.Inputs, last.Tries = c.inputs, 0
		}
		// With no notebook, counting plans that still stand would spend every pass on the same ones.
		if f.said.Pulls[c.id()] = last; !c.recheck || last.Status != before {
			left--
		}
	}
}

// candidates also brings the snapshot's refs up to date with this pass's own pushes.
func (f *feedback) candidates(ctx context.Context, snap *snapshot) (all []candidate, err error) {
	open, err := snap.forge.Current(ctx)
	if err != nil {
		return nil, err
	}
	open = slices.Clone(open)
	for _, branch := range slices.Sorted(maps.Keys(snap.refs.Queued)) {
		open = append(open, forge.PullRequest{Branch: branch, Base: snap.refs.Tracked, Head: snap.refs.Queued[branch]})
	}
	if snap.refs, err = f.r.cfg.Git.Cached(); err != nil || len(open) == 0 {
		return nil, err
	}
	inputs := []any{snap.commit}
	for _, c := range f.r.clusters {
		contents, err := c.store.Contents(snap.refs.Tips[c.store.Branch])
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, c.Name, contents)
	}
	shared := digestOf(inputs)
	for _, pr := range open {
		if pr.Base == snap.refs.Tracked && (!pr.Fork || f.Forks) {
			all = append(all, candidate{PullRequest: pr, inputs: digestOf([]string{shared, pr.Head})})
		}
	}
	return all, nil
}

// order starts with the heads that have no plan at all, since someone is waiting for those, and a merge queue most.
func (f *feedback) order(ctx context.Context, due []candidate) {
	now := f.r.cfg.Clock.Now()
	for i := range due {
		c := &due[i]
		last, noted := f.said.Pulls[c.id()]
		if !noted && f.recall(ctx, &last.saidStatus, c.Head, "plan") {
			f.said.Pulls[c.id()], c.recheck = last, last.Status.State != ""
		}
		if c.turn = last.Tries; last.Commit == c.Head && last.Status.State != "" {
			c.turn++
		}
	}
	rank := func(c candidate) string {
		if c.recheck { // in another order each time, in case there is never time for all
			return digestOf([]any{now, c.id()})
		}
		return ""
	}
	slices.SortFunc(due, func(a, b candidate) int {
		return cmp.Or(a.turn-b.turn, strings.Compare(rank(a), rank(b)), min(a.Number, 1)-min(b.Number, 1), b.Number-a.Number)
	})
}

// planPullRequest reports whether the plan is said, and holds until its inputs change.
func (f *feedback) planPullRequest(ctx context.Context, snap *snapshot, c candidate, last *saidPlan) bool {
	report, touches := f.r.preview(ctx, snap, c.PullRequest)
	if ctx.Err() != nil {
		return false
	}
	s := report.Summary
	state, text := forge.Success, fmt.Sprintf("%d to add, %d to change, %d to destroy", s.Add, s.Change, s.Destroy)
	if reason := firstFailure(report, ""); reason != "" {
		state, text = forge.Failure, reason
	}
	if !c.recheck {
		last.Commit = "" // another controller may have spoken since
	}
	known := f.recall(ctx, &last.saidStatus, c.Head, "plan")
	next := f.status(last.saidStatus, state, text)
	if report.Interrupted && !isNews(last.Status, next, true) {
		return false
	}
	commented := c.Number == 0 || f.comment(ctx, snap, c, last, report, touches, next != last.Status)
	return known && f.say(ctx, &last.saidStatus, state, text) && commented && !report.Interrupted
}

// comment reports whether the pull request's comment, if it should have one or has one, now says the plan.
func (f *feedback) comment(ctx context.Context, snap *snapshot, c candidate, last *saidPlan, report Report, touches, changed bool) bool {
	// Our own pull requests say all this in their bodies, until a person edits them.
	if touches && !c.Fork && strings.HasPrefix(c.Branch, f.r.cfg.BranchPrefix+"/") {
		edited, err := review.Edited(ctx, f.r.cfg.Git, snap.history, snap.commit, c.Head)
		if err != nil {
			return false
		}
		touches = edited
	}
	body, subject := f.Hide(f.Render(report)), f.r.cfg.BranchPrefix+"-plan"
	reviser, revises := f.r.cfg.Forge.(forge.Reviser)
	switch {
	case f.err != nil || digestOf(body) == last.Comment:
		return f.err == nil
	case touches || last.Comment != "":
		if !f.went(f.r.cfg.Forge.Comment(ctx, c.Number, subject, body)) {
			return false
		}
		last.Comment = digestOf(body)
	case revises && changed: // an earlier head may have had a plan that the notebook has lost
		return f.went(reviser.Revise(ctx, c.Number, subject, body))
	}
	return true
}
