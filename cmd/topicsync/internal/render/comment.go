package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"topicsync/gitsource/forge"
	"topicsync/reconcile"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Each part of a comment has its own room, in bytes, so that none crowds out
// another. Together they stay under GitHub's 65,536, the lowest of the forges' limits.
const (
	roomForList    = 6_000
	roomForTables  = 25_000
	longestText    = 400 // characters
	mostPatchLines = 60
	mostDetails    = 12
)

// Comment words what merging a pull request would do, with what is hardest to undo first.
// Only its dated parts differ between two plans that say the same.
func Comment(report reconcile.Report) string {
	var deletions, losses, upheavals, failures, budgets, patches, warnings []string
	said := map[string]bool{}
	for _, problem := range report.Problems {
		said[problem.String()] = true
		if line := "- " + code(clip(problem.String())); problem.Severity == resource.Error {
			failures = append(failures, line)
		} else {
			warnings = append(warnings, line)
		}
	}
	sections := layOut(Plan, Result{Report: report}).sections
	for _, s := range sections {
		for _, budget := range s.budgets {
			budgets = append(budgets, "- On "+code(s.cluster)+", "+code(budget))
		}
		for _, h := range s.holds {
			warnings = append(warnings, "- On "+code(s.cluster)+": "+code(clip(h)))
		}
		for _, r := range s.rows {
			switch {
			case r.mark == markDestroy:
				deletions = append(deletions, "- "+subject(s.cluster, r)+" is **deleted**, with all that it holds"+atStake(r))
			case r.mark == markStuck && r.message != "" && !said[r.message]:
				failures = append(failures, "- "+subject(s.cluster, r)+": "+code(clip(r.message))+r.see())
			}
			if block := patchBlock(s.cluster, r, mostPatchLines); block != "" {
				patches = append(patches, block)
			}
			losses, upheavals = append(losses, lossesOf(s.cluster, r)...), append(upheavals, upheavalsOf(s.cluster, r)...)
		}
	}

	var out strings.Builder
	out.WriteString("### " + headline(report) + "\n")
	writeList(&out, "⚠️ **Can discard data**", append(deletions, losses...))
	writeList(&out, "⚠️ **What else follows**", upheavals)
	writeList(&out, "❌ **To fix before merging**", failures)
	writeTables(&out, sections)
	writeWithin(&out, patches, roomForList)
	writeList(&out, "**Budgets**", budgets)
	writeList(&out, "**Warnings**", warnings)
	if len(report.Clusters) > 0 && !report.ReadAt.IsZero() {
		out.WriteString("\n<sub>As of " + forge.Dated(moment(report.ReadAt)) + ", when the cluster was read.</sub>\n")
	}
	return out.String()
}

func headline(report reconcile.Report) string {
	s := report.Summary
	idle := !slices.ContainsFunc(report.Resources, func(res reconcile.Resource) bool { return res.Action != plan.None })
	switch {
	case !report.OK() && report.Interrupted:
		return "Plan: incomplete, and will be tried again"
	case !report.OK():
		return "Plan: not ready to merge"
	case idle && s.Change == 0 && slices.ContainsFunc(report.Resources, func(res reconcile.Resource) bool { return len(res.Consequences) > 0 }):
		return "Plan: merging writes nothing now, and changes what topicsync will do"
	case idle && s.Change == 0:
		return "Plan: merging changes nothing on any cluster"
	}
	return "Plan: " + s.Work(false)
}

func subject(cluster string, r row) string { return code(clip(r.name)) + " on " + code(cluster) }

func lossesOf(cluster string, r row) (lines []string) {
	for _, d := range r.details {
		if d.caution == discardsData {
			lines = append(lines, "- "+subject(cluster, r)+": "+code(clip(d.text)))
		}
	}
	if len(lines) > 0 {
		lines[len(lines)-1] += atStake(r)
	}
	return lines
}

var verdictMarks = map[impact.Verdict]string{impact.Harmless: "🟢", impact.AllRead: "🟡", impact.NotKnown: "🟠", impact.Unread: "🔴"}

// atStake continues a list item. All but its mark is dated, so that a busy topic causes an edit only when the verdict changes.
func atStake(r row) string {
	if r.impact == nil {
		return ""
	}
	loss := r.impact.Rounded().Loss(func(text string) string { return code(clip(text)) })
	if loss == "" {
		return ""
	}
	if at := r.impact.LastWrite; !at.IsZero() {
		loss += "; last written to at " + moment(at)
	}
	return "<br>" + verdictMarks[r.impact.Verdict()] + " It " + forge.Dated(loss) + "."
}

var size = regexp.MustCompile(`[\d.]+ [kMGTPE]?B\b`)

func upheavalsOf(cluster string, r row) (lines []string) {
	if r.impact == nil {
		return nil
	}
	for _, sentence := range r.impact.Consequences() {
		lines = append(lines, "- "+subject(cluster, r)+": "+size.ReplaceAllStringFunc(sentence, forge.Dated))
	}
	return lines
}

func writeList(out *strings.Builder, heading string, lines []string) {
	if len(lines) > 0 {
		out.WriteString("\n" + heading + "\n\n")
		writeWithin(out, lines, roomForList)
	}
}

func writeTables(out *strings.Builder, sections []section) {
	const roomForHeading = 200
	for _, s := range sections {
		var lines []string
		for _, r := range s.rows {
			lines = append(lines, fmt.Sprintf("| %s | %s | %s |", cell(clip(r.name)), r.word, markdownDetails(shorten(r))))
		}
		fmt.Fprintf(out, "\n| On %s | Action | Details |\n|---|---|---|\n", cell(s.cluster))
		writeWithin(out, lines, roomForTables/len(sections)-roomForHeading)
	}
}

// shorten leaves out what stands above the tables, and what would fill them.
func shorten(r row) row {
	if r.impact, r.message = nil, clip(r.message); r.mark == markStuck {
		r.message = ""
	}
	more := len(r.details) - mostDetails
	r.details = slices.Clone(r.details[:min(len(r.details), mostDetails)])
	for i, d := range r.details {
		r.details[i] = detail{text: clip(d.text)}
	}
	if more > 0 {
		r.details = append(r.details, detail{text: fmt.Sprintf("and %d more", more)})
	}
	return r
}

// writeWithin writes whole lines only, since half a code span would let its text come alive.
func writeWithin(out *strings.Builder, lines []string, room int) {
	for i, line := range lines {
		if room -= len(line) + 1; room < 0 {
			fmt.Fprintf(out, "\n… and %d more. `topicsync plan --ref BRANCH` lists them all.\n", len(lines)-i)
			return
		}
		out.WriteString(line + "\n")
	}
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > longestText {
		return string(runes[:longestText]) + "…"
	}
	return text
}
