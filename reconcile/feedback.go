package reconcile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"topicsync/gitsource/forge"
	"topicsync/reconcile/internal/inert"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Feedback is what a writing pass tells people in the forge, beside its reviews.
type Feedback struct {
	Statuses forge.Statuses
	// Commits gives each applied commit a status for each cluster.
	Commits bool
	// Plans gives each open pull request a status and, if it touches definitions, its plan. Forks includes theirs.
	Plans, Forks bool
	// Render makes a plan into a comment, and Hide takes secrets out of any text.
	Render func(Report) string
	Hide   func(string) string
	// Notebook keeps what has been said between processes. Losing it costs requests, never a duplicate.
	Notebook Notebook
}

// Notebook is a disposable file.
type Notebook interface {
	// Load returns nothing if it is missing.
	Load() []byte
	Save(data []byte) error
}

// said is the notebook's content.
type said struct {
	Commits map[string]saidStatus `json:"commits"` // by cluster
	Pulls   map[string]saidPlan   `json:"pulls"`   // by number, or by a merge queue's branch
	// Refused is the first write that the forge refused in the last pass.
	Refused string `json:"refused,omitempty"`
}

type saidStatus struct {
	Commit string       `json:"commit"`
	Status forge.Status `json:"status"`
}

type saidPlan struct {
	saidStatus
	// Inputs and Comment are digests of what the plan was made from, and of what it said.
	Inputs  string `json:"inputs"`
	Comment string `json:"comment"`
	// Tries counts the plans since the last that held, so that one which keeps failing goes last.
	Tries int `json:"tries,omitempty"`
}

// feedback is one writing pass's Feedback. It is nil if there is none to give.
type feedback struct {
	*Feedback
	r      *Reconciler
	said   said
	loaded []byte
	begun  sync.WaitGroup
	// err is an outage. After one, nothing more is tried until the next pass.
	err error
}

// Refused returns the first status or plan that the forge refused in the notebook's last pass, or "".
func (f *Feedback) Refused() string {
	var last said
	_ = json.Unmarshal(f.Notebook.Load(), &last) // a damaged notebook knows of none
	return last.Refused
}

// went reports whether a request succeeded. One that was refused stops no other.
func (f *feedback) went(err error) bool {
	if errors.Is(err, forge.ErrRefused) {
		f.said.Refused = cmp.Or(f.said.Refused, f.Hide(err.Error()))
	} else if err != nil {
		f.err = err
	}
	return err == nil
}

func (r *Reconciler) beginFeedback(ctx context.Context, commit string, clusters []*cluster) *feedback {
	if r.cfg.Feedback == nil || r.cfg.Forge == nil {
		return nil
	}
	f := &feedback{Feedback: r.cfg.Feedback, r: r, loaded: r.cfg.Feedback.Notebook.Load()}
	if json.Unmarshal(f.loaded, &f.said) != nil || f.said.Commits == nil || f.said.Pulls == nil {
		f.said = said{Commits: map[string]saidStatus{}, Pulls: map[string]saidPlan{}}
	}
	if f.said.Refused = ""; f.Commits && commit != "" {
		f.markPending(ctx, commit, clusters)
	}
	return f
}

// markPending works beside the pass, so that a slow forge delays no deploy.
func (f *feedback) markPending(ctx context.Context, commit string, clusters []*cluster) {
	mark := func() {
		for _, c := range clusters {
			last := f.said.Commits[c.Name]
			if f.recall(ctx, &last, commit, c.Name) && last.Status.State == "" {
				f.say(ctx, &last, forge.Pending, "Applying")
			}
			f.said.Commits[c.Name] = last
		}
	}
	if f.r.cfg.Serial {
		mark()
	} else {
		f.begun.Go(mark)
	}
}

// conclude says how the commit fared and what each pull request would do.
func (f *feedback) conclude(ctx context.Context, snap *snapshot, opts Options, report *Report) {
	if f == nil {
		return
	}
	if f.begun.Wait(); ctx.Err() != nil {
		return
	}
	for _, c := range report.Clusters {
		// A commit that was applied stays so, whatever happens to the cluster later.
		last := f.said.Commits[c.Name]
		if f.Commits && last.Commit == report.Commit && last.Commit != "" && last.Status.State != forge.Success && !c.deferred {
			if state, text := deployOutcome(*report, c.Name); isNews(last.Status, f.status(last, state, text), report.Interrupted) {
				f.say(ctx, &last, state, text)
			}
			f.said.Commits[c.Name] = last
		}
	}
	// One cluster's plan would pass for the whole, so those are left to a pass over all of them.
	if f.Plans && snap != nil && snap.commit != "" && (opts.Cluster == "" || len(f.r.clusters) == 1) {
		f.planPullRequests(ctx, snap)
	}
	if data, _ := json.Marshal(f.said); !slices.Equal(data, f.loaded) {
		if err := f.Notebook.Save(data); err != nil {
			f.r.cfg.Log.Warn("cannot note what was said in the forge", "error", err)
		}
	}
	if f.said.Refused != "" {
		report.fail("%s", f.said.Refused)
	}
	if f.err != nil && ctx.Err() == nil {
		report.fail("statuses and plans will catch up later: %v", f.err)
		report.Interrupted = true
	}
}

var digits = regexp.MustCompile(`\d+`)

// isNews keeps an outage or a slow change, whose words vary from pass to pass, from using up the 1,000 statuses that GitHub allows a commit.
func isNews(last, next forge.Status, interrupted bool) bool {
	switch {
	case last.State != next.State:
		return true
	case next.State == forge.Failure:
		return !interrupted
	}
	return digits.ReplaceAllString(last.Description, "") != digits.ReplaceAllString(next.Description, "")
}

// recall asks the forge for a status unless the notebook has it, and reports whether it is now known.
func (f *feedback) recall(ctx context.Context, last *saidStatus, commit, subject string) bool {
	name := f.r.cfg.BranchPrefix + "/" + subject
	if known := last.Commit == commit && last.Status.Name == name; known || f.err != nil {
		return known
	}
	status, err := f.Statuses.GetStatus(ctx, commit, name)
	if f.went(err) {
		status.Name = name
		*last = saidStatus{Commit: commit, Status: status}
	}
	return err == nil
}

func (f *feedback) status(last saidStatus, state forge.StatusState, text string) forge.Status {
	return forge.Status{Name: last.Status.Name, State: state, Description: inert.Line(f.Hide(text))}.Fit()
}

// say sets a status unless it stands already, and reports whether it does now.
func (f *feedback) say(ctx context.Context, last *saidStatus, state forge.StatusState, text string) bool {
	status := f.status(*last, state, text)
	if f.err == nil && status != last.Status && f.went(f.Statuses.SetStatus(ctx, last.Commit, status)) {
		last.Status = status
	}
	return status == last.Status
}

func deployOutcome(report Report, cluster string) (forge.StatusState, string) {
	if reason := firstFailure(report, cluster); reason != "" {
		return forge.Failure, reason
	}
	var summary Summary
	for _, res := range report.Resources {
		if res.Cluster != cluster {
			continue
		}
		if res.Status == plan.Pending {
			return forge.Pending, reasonOf(res)
		}
		summary.count(res)
	}
	return forge.Success, fmt.Sprintf("Applied: %d added, %d changed, %d destroyed", summary.Add, summary.Change, summary.Destroy)
}

// firstFailure says why a cluster, or if that is "" any cluster, is not as Git says.
func firstFailure(report Report, cluster string) string {
	concerns := func(name string) bool { return cluster == "" || name == "" || name == cluster }
	for _, c := range report.Clusters {
		if c.Error != "" && concerns(c.Name) {
			return c.Error
		}
	}
	for _, res := range report.Resources {
		if concerns(res.Cluster) && (res.Status == plan.Blocked || res.Status == plan.Failed) {
			return reasonOf(res)
		}
	}
	for _, c := range report.Clusters {
		if c.fileError != "" && concerns(c.Name) {
			return c.fileError
		}
	}
	if i := slices.IndexFunc(report.Problems, func(p resource.Problem) bool { return p.Severity == resource.Error }); i >= 0 && cluster == "" {
		return report.Problems[i].String()
	}
	return ""
}

// reasonOf names the resource once, since a status has little room.
func reasonOf(res Resource) string {
	if strings.HasPrefix(res.Message, res.String()+" ") {
		return res.Message
	}
	return res.String() + ": " + res.Message
}

func digestOf(v any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, v)))
}
