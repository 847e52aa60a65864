package checks

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"topicsync/gitsource/forge"
)

// This file chooses which pull requests a pass plans, and says each plan.

// These keep a crowd of pull requests, or a cluster that is down, from holding up the next deploy.
const (
	plansPerPass = 20
	timeForPlans = 30 * time.Second
)

// Pulls is what there is to plan.
type Pulls struct {
	// Open holds the pull requests and, with no number, the commits in a merge queue.
	Open []forge.PullRequest
	// Inputs differs whenever anything that plans depend on does, their own heads aside.
	Inputs any
	Plan   func(context.Context, forge.PullRequest) Plan
}

// Plan is what merging a pull request would do.
type Plan struct {
	Outcome
	Comment string
	// Wanted is false if it deserves no comment. One that it has is still kept up to date.
	Wanted bool
	// Provisional says that it may come right though nothing in Git changes.
	Provisional bool
}

type saidPlan struct {
	saidStatus
	// Inputs and Comment are digests of what the plan was made from, and of what it said.
	Inputs  string `json:"inputs"`
	Comment string `json:"comment"`
	// Tries counts the plans since the last that held, so that one which keeps failing goes last.
	Tries int `json:"tries,omitempty"`
}

// due is a pull request whose plan may be out of date.
type due struct {
	forge.PullRequest
	id, inputs string
	// recheck says that the forge has a plan of it, and the notebook does not say of what.
	recheck bool
	turn    int
}

// Plans plans as many of those that need it as a pass has room for. It lists them only if the forge still answers.
func (c *Checks) Plans(ctx context.Context, list func() (Pulls, error)) {
	if c.outage != nil {
		return
	}
	var pulls Pulls
	if pulls, c.outage = list(); c.outage != nil || pulls.Plan == nil {
		return
	}
	all := c.inTurn(ctx, c.outOfDate(pulls))
	left, deadline := plansPerPass, c.cfg.Now().Add(timeForPlans)
	for _, d := range all {
		if left == 0 || c.outage != nil || ctx.Err() != nil || c.cfg.Now().After(deadline) {
			return
		}
		last, plan := c.said.Pulls[d.id], pulls.Plan(ctx, d.PullRequest)
		before := last.Status
		last.Inputs, last.Tries = "", last.Tries+1
		if ctx.Err() == nil && c.sayPlan(ctx, d, &last, plan) {
			last.Inputs, last.Tries = d.inputs, 0
		}
		// With no notebook, counting plans that still stand would spend every pass on the same ones.
		if c.said.Pulls[d.id] = last; !d.recheck || last.Status != before {
			left--
		}
	}
}

// outOfDate also forgets the pull requests that have ended.
func (c *Checks) outOfDate(pulls Pulls) (all []due) {
	shared, open := digestOf(pulls.Inputs), map[string]saidPlan{}
	for _, pr := range pulls.Open {
		d := due{PullRequest: pr, id: strconv.Itoa(pr.Number), inputs: digestOf(shared, pr.Head)}
		if pr.Number == 0 {
			d.id = pr.Branch
		}
		if last, noted := c.said.Pulls[d.id]; noted {
			open[d.id] = last
		}
		if open[d.id].Inputs != d.inputs {
			all = append(all, d)
		}
	}
	c.said.Pulls = open
	return all
}

// inTurn starts with the heads that have no plan at all, since someone is waiting for those, and a merge queue most.
func (c *Checks) inTurn(ctx context.Context, all []due) []due {
	now := c.cfg.Now()
	for i := range all {
		d := &all[i]
		last, noted := c.said.Pulls[d.id]
		if !noted && c.recall(ctx, &last.saidStatus, d.Head, "plan") {
			c.said.Pulls[d.id], d.recheck = last, last.Status.State != ""
		}
		if d.turn = last.Tries; last.Commit == d.Head && last.Status.State != "" {
			d.turn++
		}
	}
	rank := func(d due) string {
		if d.recheck { // in another order each time, in case there is never time for all
			return digestOf(now, d.id)
		}
		return ""
	}
	slices.SortFunc(all, func(a, b due) int {
		return cmp.Or(a.turn-b.turn, strings.Compare(rank(a), rank(b)), min(a.Number, 1)-min(b.Number, 1), b.Number-a.Number)
	})
	return all
}

// sayPlan reports whether the plan is said, and holds until its inputs change.
func (c *Checks) sayPlan(ctx context.Context, d due, last *saidPlan, plan Plan) bool {
	if !d.recheck {
		last.Commit = "" // another controller may have spoken since
	}
	known := c.recall(ctx, &last.saidStatus, d.Head, "plan")
	if plan.Interrupted && !c.isNews(last.saidStatus, plan.Outcome) {
		return false
	}
	commented := d.Number == 0 || c.comment(ctx, d, last, plan)
	return known && c.say(ctx, &last.saidStatus, plan.Outcome) && commented && !plan.Interrupted && !plan.Provisional
}

// comment reports whether the pull request's comment, if it should have one or has one, now says the plan.
func (c *Checks) comment(ctx context.Context, d due, last *saidPlan, plan Plan) bool {
	body, subject := c.cfg.Hide(plan.Comment), c.cfg.Prefix+"-plan"
	reviser, revises := c.cfg.Forge.(forge.Reviser)
	switch {
	case c.outage != nil || digestOf(body) == last.Comment:
		return c.outage == nil
	case plan.Wanted || last.Comment != "":
		if !c.went(c.cfg.Forge.Comment(ctx, d.Number, subject, body)) {
			return false
		}
		last.Comment = digestOf(body)
	// An earlier head may have had a plan that the notebook has lost. Ours can be put back to a head that has its status.
	case revises && (c.status(last.saidStatus, plan.Outcome) != last.Status || d.recheck && strings.HasPrefix(d.Branch, c.cfg.Prefix+"/")):
		return c.went(reviser.Revise(ctx, d.Number, subject, body))
	}
	return true
}
