package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"topicsync/reconcile"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// layout is a report put into words, but not yet into a format. Its strings are not escaped.
type layout struct {
	sections []section
	skipped  []string
	problems []resource.Problem
	summary  string
}

// section is one cluster.
type section struct {
	cluster               string
	facts, holds, budgets []string
	rows                  []row
	discovery             string
	offer                 *reconcile.Review
	// remarks are about what is on the cluster and not in Git.
	remarks []string
}

// row is one resource that is worth a line.
type row struct {
	mark    mark
	word    string
	name    string
	details []detail
	// impact is nil if none is known.
	impact *impact.Impact
	// patch holds the lines of a text's diff.
	patch   []string
	message string
	// help is where the manual explains the message.
	help   string
	review *reconcile.Review
}

// mark is a row's sign, colour and place in the order.
type mark struct {
	rank   int
	sign   string
	colour colour
}

var (
	markAdd     = mark{0, "+", green}
	markChange  = mark{1, "~", yellow}
	markDestroy = mark{2, "-", red}
	markOwner   = mark{3, "=", cyan}
	markDrift   = mark{4, "!", magenta}
	markStuck   = mark{5, "x", red}
	markNote    = mark{6, "·", dim}
)

func layOut(view View, result Result) layout {
	p := layout{problems: result.Problems, summary: summarise(view, result)}
	for _, skipped := range result.Skipped {
		p.skipped = append(p.skipped, resource.Problem{File: skipped.File, Line: skipped.Line, Message: skipped.Reason}.String())
	}
	if view == Validate {
		return p
	}
	sections := map[string]section{}
	for _, cluster := range result.Clusters {
		sections[cluster.Name] = clusterSection(view, cluster)
	}
	for _, h := range result.Holds {
		s := sections[h.Cluster]
		s.cluster, s.holds = h.Cluster, append(s.holds, Hold(h))
		sections[h.Cluster] = s
	}
	addTeams(view, result.Report, sections)
	repeats := Repeats(result.Report)
	for _, res := range result.Resources {
		if repeats(res) {
			// An invalid definition keeps its row, for its name.
			if res.Message, res.Help = "", ""; res.Status == plan.Failed {
				continue
			}
		}
		if r, shown := resourceRow(view, res); shown {
			s := sections[res.Cluster]
			s.cluster, s.rows = res.Cluster, append(s.rows, r)
			sections[res.Cluster] = s
		}
	}
	for i := 0; i < len(result.Released) && view == Status; i++ {
		left := result.Released[i]
		s := sections[left.Cluster]
		s.remarks = append(s.remarks, fmt.Sprintf("%s was released or declined, and still has access through %s. To revoke it, define it with onRemove: delete and adopt: true, then remove that",
			left.Key, Count(left.ACLs, "ACL")))
		sections[left.Cluster] = s
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		if s := sections[name]; len(s.rows)+len(s.facts)+len(s.holds)+len(s.budgets)+len(s.remarks) > 0 || s.discovery != "" {
			slices.SortStableFunc(s.rows, func(a, b row) int { return cmp.Compare(a.mark.rank, b.mark.rank) })
			p.sections = append(p.sections, s)
		}
	}
	return p
}

func clusterSection(view View, cluster reconcile.ClusterReport) section {
	s := section{cluster: cluster.Name, offer: cluster.Discovery}
	if cluster.Discovered > 0 {
		s.discovery = Count(cluster.Discovered, "resource") + " not in Git, to be offered for adoption"
		if cluster.Discovery != nil {
			s.discovery = Count(cluster.Discovered, "resource") + " not in Git, offered for adoption"
		}
	}
	if cluster.Internal > 0 {
		s.remarks = append(s.remarks, Count(cluster.Internal, "resource")+" not in Git and not offered, since the names look internal. To have them offered, set discover: all")
	}
	if cluster.Error != "" {
		s.facts = Outage(cluster)
	}
	if cluster.Health != "" {
		s.facts = append(s.facts, "in the whole cluster, "+cluster.Health)
	}
	if view != Status {
		return s
	}
	changed, synced := "no record yet", "not yet synced from this cache"
	switch {
	case !cluster.LastChange.IsZero():
		changed = "last changed " + moment(cluster.LastChange)
		if cluster.LastCommit != "" {
			changed += " at commit " + ShortCommit(cluster.LastCommit)
		}
	case cluster.Error != "":
		changed = "last change unknown"
	}
	if !cluster.LastSync.IsZero() {
		synced = "last synced " + moment(cluster.LastSync)
	}
	s.facts = append(s.facts, changed, synced)
	return s
}

// Outage says since when a cluster has been failing, and what it last received, as far as this cache and the record know.
func Outage(cluster reconcile.ClusterReport) (facts []string) {
	switch {
	case !cluster.FailingSince.IsZero():
		facts = append(facts, "failing since "+moment(cluster.FailingSince))
	case !cluster.LastSync.IsZero():
		facts = append(facts, "failing since some time after "+moment(cluster.LastSync))
	}
	if commit := cmp.Or(cluster.SyncedCommit, cluster.LastCommit); commit != "" {
		facts = append(facts, "the last commit known to have reached it is "+ShortCommit(commit))
	}
	return facts
}

func resourceRow(view View, res reconcile.Resource) (row, bool) {
	r := row{name: res.Key.String(), details: describe(res), impact: res.Impact, message: res.Message, help: res.Help, review: res.Review}
	r.mark, r.word = classify(res)
	if view == Sync && res.Status == plan.Pending && res.Action != plan.None {
		r.word = "to " + r.word // it has not been done, or has not finished
	}
	for _, diff := range res.Fields {
		if _, hunks, found := strings.Cut(diff.Patch, "\n@@"); found {
			r.patch = strings.Split(strings.TrimSuffix("@@"+hunks, "\n"), "\n")
		}
	}
	if r.mark == markNote && res.Review != nil && strings.Contains(res.Review.Branch, "/reverted/") {
		r.details = append(r.details, detail{text: "a hand change was undone"})
	}
	if res.Held != "" {
		r.details = append(r.details, detail{text: "held: " + res.Held})
	}
	for _, sentence := range res.Consequences {
		r.details = append(r.details, detail{text: sentence})
	}
	if res.Health != "" {
		r.details = append(r.details, detail{text: res.Health, caution: "unhealthy"})
	}
	if r.mark == markStuck && res.File != "" && r.message != "" {
		r.message = resource.Problem{File: res.File, Line: res.Line, Message: r.message}.String()
	}
	if view == Status && res.Team != "" && r.mark != markNote {
		r.details = append(r.details, detail{text: "team " + res.Team})
	}
	if view == Status {
		if !res.DriftSince.IsZero() {
			r.details = append(r.details, detail{text: "first seen " + moment(res.DriftSince)})
		}
		r.details = append(r.details, describeUndeclared(res)...)
	}
	quiet := r.mark == markNote && len(r.details) == 0 && r.review == nil && (r.message == "" || res.Status == plan.Unmanaged)
	return r, !quiet || view == Status && res.Status == plan.Unmanaged
}

func classify(res reconcile.Resource) (mark, string) {
	switch {
	case res.Status == plan.Blocked || res.Status == plan.Failed:
		return markStuck, string(res.Status)
	case res.Action == plan.Create || res.Action == plan.Restore && recreates(res):
		return markAdd, string(res.Action)
	case res.Action == plan.Update || res.Action == plan.Restore:
		return markChange, string(res.Action)
	case res.Action == plan.Delete:
		return markDestroy, string(res.Action)
	case res.Status == plan.Drifted:
		return markDrift, string(res.Status)
	case res.Action == plan.Adopt || res.Action == plan.Release:
		return markOwner, string(res.Action)
	case res.Status == plan.Pending:
		return markChange, string(res.Status)
	case res.Status == plan.InSync:
		return markNote, "in sync"
	}
	return markNote, string(res.Status)
}

func summarise(view View, result Result) string {
	errors, warnings := 0, 0
	for _, problem := range result.Problems {
		if problem.Severity == resource.Error {
			errors++
		} else {
			warnings++
		}
	}
	if view == Validate {
		return summariseValidation(result, errors, warnings)
	}
	s := result.Summary
	label := map[View]string{Plan: "Plan", Sync: "Sync", Status: "Status"}[view]
	if errors > 0 && len(result.Resources) == 0 {
		// A row of zeros would read as "nothing to do".
		return fmt.Sprintf("%s failed: %s.", label, Count(errors, "error"))
	}
	work := s.Work(view == Sync)
	for _, res := range result.Resources { // they are named in the work, as what is added is
		if (res.Action == plan.Adopt || res.Action == plan.Release) && s.Adopt+s.Release > 0 && s.InSync > 0 && !slices.ContainsFunc(res.Fields, isLeft) {
			s.InSync--
		}
	}
	failed := ""
	if s.Failed > 0 {
		failed = fmt.Sprintf(" %d failed,", s.Failed)
	}
	line := fmt.Sprintf("%s: %s. %d drifted, %d blocked,%s %d in sync.", label, work, s.Drifted, s.Blocked, failed, s.InSync)
	if n := unhealthy(result.Clusters); n > 0 {
		line += fmt.Sprintf(" %d unhealthy.", n)
	}
	if errors > 0 {
		line += " " + Count(errors, "error") + "."
	}
	return line
}

func unhealthy(clusters []reconcile.ClusterReport) (n int) {
	for _, cluster := range clusters {
		n += cluster.Down + cluster.Degraded
	}
	return n
}

func isLeft(diff plan.Diff) bool { return diff.Outcome == plan.Drift || diff.Outcome == plan.Block }

func summariseValidation(result Result, errors, warnings int) string {
	// One definition is listed once for each cluster that it applies to.
	type place struct {
		resource.Key
		file string
	}
	places := map[place]bool{}
	for _, res := range result.Resources {
		places[place{res.Key, res.File}] = true
	}
	verdict := "Valid"
	if !result.OK() {
		verdict = "Invalid"
	}
	return fmt.Sprintf("%s: %s, %s, %s, %s skipped.", verdict, Count(len(places), "definition"),
		Count(errors, "error"), Count(warnings, "warning"), Count(len(result.Skipped), "document"))
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// reviewLabel names a review: its pull request if it has one, or else its branch.
func reviewLabel(review *reconcile.Review) string {
	if review.Number > 0 {
		return fmt.Sprintf("pull request #%d", review.Number)
	}
	return "branch " + review.Branch
}
