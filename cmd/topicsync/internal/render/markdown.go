package render

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"topicsync/reconcile"
)

func writeMarkdown(out *bytes.Buffer, p layout) {
	fmt.Fprintf(out, "**%s**\n", p.summary)
	if len(p.problems)+len(p.skipped) > 0 {
		out.WriteByte('\n')
	}
	for _, problem := range p.problems {
		fmt.Fprintf(out, "- **%s:** %s\n", problem.Severity, code(problem.String()))
	}
	for _, skipped := range p.skipped {
		fmt.Fprintf(out, "- skipped: %s\n", code(skipped))
	}
	for _, s := range p.sections {
		writeMarkdownSection(out, s)
	}
}

func writeMarkdownSection(out *bytes.Buffer, s section) {
	fmt.Fprintf(out, "\n### %s\n", code(s.cluster))
	if len(s.facts) > 0 {
		fmt.Fprintf(out, "\n%s\n", code(strings.Join(s.facts, "; ")))
	}
	for _, h := range s.holds {
		fmt.Fprintf(out, "\n%s\n", code(h))
	}
	if len(s.rows) > 0 {
		out.WriteString("\n| Resource | Result | Details |\n|---|---|---|\n")
	}
	for _, r := range s.rows {
		fmt.Fprintf(out, "| %s | %s | %s |\n", cell(r.name), r.word, markdownDetails(r))
	}
	for _, r := range s.rows {
		out.WriteString(patchBlock(s.cluster, r, len(r.patch)))
	}
	if s.discovery != "" && s.offer != nil {
		fmt.Fprintf(out, "\n%s: %s\n", s.discovery, reviewLink(s.offer))
	} else if s.discovery != "" {
		fmt.Fprintf(out, "\n%s.\n", s.discovery)
	}
	for _, remark := range slices.Concat(s.budgets, s.remarks) {
		fmt.Fprintf(out, "\n%s\n", code(remark))
	}
}

// patchBlock shows so many lines of a text's diff.
func patchBlock(cluster string, r row, most int) string {
	if len(r.patch) == 0 {
		return ""
	}
	var lines []string
	for _, line := range r.patch[:min(len(r.patch), most)] {
		lines = append(lines, clip(Plain(line)))
	}
	if more := len(r.patch) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more lines", more))
	}
	text, fence := strings.Join(lines, "\n"), "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fmt.Sprintf("\n%s, from what is live to Git's:\n\n%sdiff\n%s\n%[2]s\n", subject(cluster, r), fence, text)
}

func markdownDetails(r row) string {
	var lines []string
	for _, d := range r.details {
		line := cell(d.text)
		if d.caution != "" {
			line += " **" + d.caution + "**"
		}
		lines = append(lines, line)
	}
	for _, sentence := range r.stakes() {
		lines = append(lines, cell(sentence))
	}
	if r.message != "" {
		lines = append(lines, cell(r.message)+r.see())
	}
	if r.review != nil {
		lines = append(lines, reviewLink(r.review))
	}
	return strings.Join(lines, "<br>")
}

// see continues a message.
func (r row) see() string {
	if r.help == "" {
		return ""
	}
	return " See topicsync's " + code(r.help) + "."
}

var linkable = regexp.MustCompile(`^https?://[\w.:/%~+=?&#-]+$`)

func reviewLink(review *reconcile.Review) string {
	if review.Number > 0 && linkable.MatchString(review.URL) {
		return fmt.Sprintf("[%s](%s)", reviewLabel(review), review.URL)
	}
	return cell(reviewLabel(review))
}

// code wraps users' text in a code span: the one place where forges make no
// link, mention, emoji or HTML of it. The fence is longer than any run inside.
func code(text string) string {
	if text == "" {
		return ""
	}
	text, fence := Plain(text), "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// cell is code for a table, where a pipe ends the cell even inside a span. Some
// parsers let a backslash cancel the one that escapes a pipe, so the two are kept apart.
func cell(text string) string {
	return strings.ReplaceAll(code(strings.ReplaceAll(text, `\|`, `\ |`)), "|", `\|`)
}
