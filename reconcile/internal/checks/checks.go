// Package checks tells people in the forge how each commit fared, and what each pull request
// would do. It decides when something is worth saying, and never what is so.
package checks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"time"

	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/inert"
)

// Config is where checks are said.
type Config struct {
	Forge    forge.Forge
	Statuses forge.Statuses
	// Prefix starts the name of each status.
	Prefix string
	// PageURL, if set, is where every commit's status links to.
	PageURL string
	// Hide takes secrets out of a text.
	Hide func(string) string
	Now  func() time.Time
}

// Outcome is what a status says.
type Outcome struct {
	State forge.StatusState
	Text  string
	// URL is the review of the resource that Text is about, if it has one.
	URL string
	// Page is that resource's page, from the front page.
	Page string
	// Interrupted says that something could not be reached, so that another try may give another outcome.
	Interrupted bool
}

// Checks is what one pass says. It is for one goroutine at a time.
type Checks struct {
	cfg  Config
	said said
	// outage is the first request that got no answer. After one, nothing more is tried until the next pass.
	outage error
}

// said is the notebook's content. Losing it costs requests, never a duplicate.
type said struct {
	Commits map[string]saidStatus `json:"commits"` // by cluster
	Pulls   map[string]saidPlan   `json:"pulls"`   // by number, or by a merge queue's branch
	// Refused is the first request that the forge refused in the last pass.
	Refused string `json:"refused,omitempty"`
}

type saidStatus struct {
	Commit string       `json:"commit"`
	Status forge.Status `json:"status"`
	// Judged is the last commit before it that has such a status, once that has been looked for.
	Judged *string `json:"judged,omitempty"`
}

// Begin starts from the notebook that the last pass ended with, which may be missing or damaged.
func Begin(cfg Config, notebook []byte) *Checks {
	c := &Checks{cfg: cfg}
	if json.Unmarshal(notebook, &c.said) != nil || c.said.Commits == nil || c.said.Pulls == nil {
		c.said = said{Commits: map[string]saidStatus{}, Pulls: map[string]saidPlan{}}
	}
	c.said.Refused = ""
	return c
}

// End returns the notebook for the next pass, and the outage if there was one.
func (c *Checks) End() (notebook []byte, outage error) {
	notebook, _ = json.Marshal(c.said) // it holds only strings and numbers
	return notebook, c.outage
}

// Refused returns the first request that the forge refused in a notebook's pass, or "".
func Refused(notebook []byte) string {
	var last said
	_ = json.Unmarshal(notebook, &last) // a damaged notebook knows of none
	return last.Refused
}

// Applying marks a commit that has no status for the cluster yet.
func (c *Checks) Applying(ctx context.Context, commit, cluster string) {
	last := c.said.Commits[cluster]
	if c.recall(ctx, &last, commit, cluster) && last.Status.State == "" {
		c.say(ctx, &last, Outcome{State: forge.Pending, Text: "Applying"})
	}
	c.said.Commits[cluster] = last
}

// Applied says how a commit that was marked has fared. One that was applied stays so, whatever happens to the cluster later.
func (c *Checks) Applied(ctx context.Context, commit, cluster string, judge func() Outcome) {
	if last := c.said.Commits[cluster]; last.Commit != commit || commit == "" || last.Status.State == forge.Success {
		return
	}
	outcome := judge()
	last := c.said.Commits[cluster]
	if next := c.status(last, outcome); c.isNews(last, outcome) && (next.State != last.Status.State || next.Description != last.Status.Description) {
		outcome.URL = c.linkFor(ctx, commit, outcome)
		c.say(ctx, &last, outcome)
		c.said.Commits[cluster] = last
	}
}

// linkFor prefers, for a commit that went through, the pull request that it came from.
func (c *Checks) linkFor(ctx context.Context, commit string, outcome Outcome) string {
	tracer, traces := c.cfg.Forge.(forge.Tracer)
	if c.cfg.PageURL != "" && outcome.Page != "" {
		return strings.TrimSuffix(c.cfg.PageURL, "/") + "/" + outcome.Page
	} else if c.cfg.PageURL != "" || !traces || c.outage != nil || outcome.URL != "" && outcome.State != forge.Success {
		return cmp.Or(c.cfg.PageURL, outcome.URL)
	}
	merge, _ := tracer.MergeOf(ctx, commit) // the status is worth having without
	return cmp.Or(merge.URL, outcome.URL)
}

// LastJudged returns the first of some earlier commits that has a status for the cluster. It is "" if there
// is none among the few that it asks about, and then the commit answers for everything, as a first one does.
func (c *Checks) LastJudged(ctx context.Context, cluster string, earlier iter.Seq[string]) string {
	const asked = 20
	last, judged, n := c.said.Commits[cluster], "", 0
	if last.Judged != nil {
		return *last.Judged
	}
	for commit := range earlier {
		var said saidStatus
		if n++; n > asked {
			break
		} else if !c.recall(ctx, &said, commit, cluster) {
			return ""
		} else if said.Status.State != "" {
			judged = commit
			break
		}
	}
	last.Judged = &judged
	c.said.Commits[cluster] = last
	return judged
}

var digits = regexp.MustCompile(`\d+`)

// isNews keeps an outage or a slow change, whose words vary from pass to pass, from using up the 1,000 statuses that GitHub allows a commit.
func (c *Checks) isNews(last saidStatus, outcome Outcome) bool {
	switch {
	case last.Status.State != outcome.State:
		return true
	case outcome.State == forge.Failure:
		return !outcome.Interrupted
	}
	return digits.ReplaceAllString(last.Status.Description, "") != digits.ReplaceAllString(c.status(last, outcome).Description, "")
}

// recall asks the forge for a status unless the notebook has it, and reports whether it is now known.
func (c *Checks) recall(ctx context.Context, last *saidStatus, commit, subject string) bool {
	name := c.cfg.Prefix + "/" + subject
	if known := last.Commit == commit && last.Status.Name == name; known || c.outage != nil {
		return known
	}
	status, err := c.cfg.Statuses.GetStatus(ctx, commit, name)
	if c.went(err) {
		status.Name = name
		*last = saidStatus{Commit: commit, Status: status}
	}
	return err == nil
}

func (c *Checks) status(last saidStatus, outcome Outcome) forge.Status {
	return forge.Status{Name: last.Status.Name, State: outcome.State, Description: inert.Line(c.cfg.Hide(outcome.Text)), URL: outcome.URL}.Fit()
}

// say sets a status unless it stands already, and reports whether it does now.
func (c *Checks) say(ctx context.Context, last *saidStatus, outcome Outcome) bool {
	status := c.status(*last, outcome)
	if c.outage == nil && status != last.Status && c.went(c.cfg.Statuses.SetStatus(ctx, last.Commit, status)) {
		last.Status = status
	}
	return status == last.Status
}

// went reports whether a request succeeded. One that was refused stops no other.
func (c *Checks) went(err error) bool {
	if errors.Is(err, forge.ErrRefused) {
		c.said.Refused = cmp.Or(c.said.Refused, c.cfg.Hide(err.Error()))
	} else if err != nil {
		c.outage = err
	}
	return err == nil
}

func digestOf(v ...any) string { return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, v...))) }
