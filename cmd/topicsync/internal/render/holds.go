package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"topicsync/reconcile"
	"topicsync/reconcile/hold"
	"topicsync/reconcile/resource"
)

// Hold words a hold for someone who knows its cluster.
func Hold(h reconcile.Held) string {
	text := "writes are "
	if h.Pattern != "" {
		text = "writes to " + h.Pattern + " are "
	}
	if h.Cause == hold.Observing {
		return "it is only observed: nothing is written until its mode is manage"
	} else if text += h.String(); h.By != "" {
		text += fmt.Sprintf(" (by %s, at %s)", h.By, moment(h.Since))
	}
	return text
}

// Paused writes what pause or resume has done.
func (p Printer) Paused(result reconcile.Paused, problems []resource.Problem) error {
	if result.Holds = orEmpty(result.Holds); p.Format == JSON {
		return p.Object(struct {
			answer
			reconcile.Paused
		}{answerWith(problems), result})
	}
	var lines []string
	for _, h := range result.Lifted {
		lines = append(lines, fmt.Sprintf("%s: lifted the pause of %s (%s). The next pass takes up what waited.", h.Cluster, cmp.Or(h.Pattern, "all writes"), h.Reason))
	}
	for _, h := range result.Holds {
		lines = append(lines, h.Cluster+": "+Hold(h))
	}
	for _, w := range result.UnderWay {
		lines = append(lines, fmt.Sprintf("%s: a change to %s (%s) was announced before, and may be under way or half made.", w.Cluster, w.Key, strings.Join(w.Fields, ", ")))
	}
	const mostLines = 30
	if more := len(lines) - mostLines; more > 0 {
		lines = append(lines[:mostLines], fmt.Sprintf("There are %d more, which --output json lists.", more))
	}
	if len(lines) == 0 && (reconcile.Report{Problems: problems}).OK() {
		lines = []string{"Nothing is paused."}
	}
	var out strings.Builder
	for _, line := range lines {
		if p.Format == Markdown {
			out.WriteString("- " + code(line) + "\n")
		} else {
			out.WriteString(Plain(line) + "\n")
		}
	}
	_, err := io.WriteString(p.Out, out.String())
	return err
}
