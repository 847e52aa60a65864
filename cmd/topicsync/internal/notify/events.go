package notify

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// event is a state of affairs that is worth one line, for as long as it lasts.
type event struct {
	id, cluster, team, line string
}

// subjectOf starts the ID of each event about a resource, before a slash.
func subjectOf(res reconcile.Resource) string { return identify(res.Cluster, res.Kind, res.Name) }

func identify(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:12])
}

// eventsIn lists failures first, since a summary shows only the first few.
func eventsIn(report reconcile.Report, page string) []event {
	var failures, drifts []event
	for _, p := range report.Problems {
		if p.Severity == resource.Error {
			e := problemEvent(p)
			e.team = report.TeamAt(p.File)
			// A file's error ends only when a pass over a cluster that it concerns finds it gone.
			if i := slices.IndexFunc(report.Clusters, func(c reconcile.ClusterReport) bool { return report.Concerns(c.Name, p) }); i >= 0 && p.File != "" {
				e.cluster = report.Clusters[i].Name
			}
			failures = append(failures, e)
		}
	}
	for _, h := range report.Holds {
		failures = append(failures, holdEvents(h, report)...)
	}
	repeats := render.Repeats(report)
	for _, res := range report.Resources {
		switch {
		case res.Status == plan.Blocked || res.Status == plan.Failed:
			if !repeats(res) {
				id := subjectOf(res) + "/" + string(res.Status)
				failures = append(failures, event{id, res.Cluster, res.Team, describe(page, res, string(res.Status), res.Message)})
			}
		case res.Status == plan.Drifted:
			drifts = append(drifts, driftEvent(page, res, "drifted"))
		case res.Action == plan.Restore && res.Status != plan.Pending:
			drifts = append(drifts, driftEvent(page, res, "was restored"))
		}
	}
	return append(failures, drifts...)
}

// holdEvents tells of a pause, and again if it seems forgotten. A freeze comes round, so it is news only if something waits for it.
func holdEvents(h reconcile.Held, report reconcile.Report) (events []event) {
	const forgottenAfter = 24 * time.Hour
	waits := func(res reconcile.Resource) bool { return res.Cluster == h.Cluster && res.Held != "" }
	if h.Cause == hold.Paused || h.Cause == hold.Frozen && slices.ContainsFunc(report.Resources, waits) {
		events = append(events, event{identify(h.Cluster, h.Pattern, h.String()), h.Cluster, "", "On " + code(h.Cluster) + ", " + code(render.Hold(h))})
	}
	if h.Cause == hold.Paused && h.Until.IsZero() && report.ReadAt.Sub(h.Since) > forgottenAfter {
		events = append(events, event{identify(h.Cluster, h.Pattern, "forgotten"), h.Cluster, "", "A pause on " + code(h.Cluster) + " has lasted a day, and may be forgotten: " + code(render.Hold(h))})
	}
	return events
}

// problemEvent leaves the message of an outage out of its identity, since that varies from try to try.
func problemEvent(p resource.Problem) event {
	e := event{id: identify(p.Cluster), cluster: p.Cluster, line: "Error: " + code(p.String())}
	if p.File != "" {
		e.id = identify(p.Cluster, p.File, p.Message)
	}
	if p.Cluster != "" {
		e.line = "Error on " + code(p.Cluster) + ": " + code(p.String())
	}
	return e
}

func driftEvent(page string, res reconcile.Resource, what string) event {
	var details, liveValues []string
	for _, diff := range res.Fields {
		if diff.Outcome != plan.Drift && res.Status == plan.Drifted {
			continue
		}
		liveValues = append(liveValues, diff.Field+"="+diff.Live.Text)
		if field := resource.KindNamed(res.Kind).Field(diff.Field); diff.Field == resource.Exists {
			details = append(details, "deleted outside Git")
		} else {
			details = append(details, fmt.Sprintf("%s: Git %s, live %s", resource.ShortName(diff.Field), field.Human(diff.Git), field.Human(diff.Live)))
		}
	}
	slices.Sort(liveValues)
	return event{subjectOf(res) + "/" + identify(what, liveValues), res.Cluster, res.Team, describe(page, res, what, strings.Join(details, "; "))}
}

var linkable = regexp.MustCompile(`^https?://[\w.:/%~+=?#@$&-]+$`)

func describe(page string, res reconcile.Resource, what, detail string) string {
	line := fmt.Sprintf("%s on %s %s", code(res.Key.String()), code(res.Cluster), what)
	if detail != "" {
		line += ": " + code(detail)
	}
	if res.Review != nil && linkable.MatchString(res.Review.URL) {
		line += fmt.Sprintf(" <%s|pull request #%d>", res.Review.URL, res.Review.Number)
	}
	if address := strings.TrimSuffix(page, "/") + "/" + reconcile.PagePath(res.Cluster, res.Key); linkable.MatchString(address) {
		line += " <" + strings.ReplaceAll(address, "&", "&amp;") + "|details>"
	}
	return line
}

// Slack makes mentions of <...>, and its imitators of @name, which a zero-width space breaks.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'", "@", "@\u200b")

const longestText = 300

func code(text string) string {
	runes := []rune(render.Plain(text))
	if len(runes) > longestText {
		runes = append(runes[:longestText], '…')
	}
	return "`" + slackEscapes.Replace(string(runes)) + "`"
}
