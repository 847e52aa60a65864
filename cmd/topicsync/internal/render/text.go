package render

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"topicsync/reconcile/resource"
)

// colour is an ANSI graphics code.
type colour string

const (
	bold    colour = "1"
	dim     colour = "2"
	red     colour = "31"
	green   colour = "32"
	yellow  colour = "33"
	magenta colour = "35"
	cyan    colour = "36"
)

// palette is whether to use colour.
type palette bool

func (p palette) paint(c colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// Plain spells out control and invisible characters, so that users' text cannot
// move the cursor, forge a line or reorder what is shown.
func Plain(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == '\u200b' || r == '\ufeff' {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// widestName stops one long name from pushing every other row off the screen.
const widestName = 48

func writeText(out *bytes.Buffer, p layout, colours palette) {
	for _, s := range p.sections {
		writeTextSection(out, s, colours)
		out.WriteByte('\n')
	}
	for _, skipped := range p.skipped {
		fmt.Fprintf(out, "%s %s\n", colours.paint(dim, "skipped:"), Plain(skipped))
	}
	for _, problem := range p.problems {
		fmt.Fprintln(out, problemLine(problem, colours))
	}
	if len(p.skipped)+len(p.problems) > 0 {
		out.WriteByte('\n')
	}
	fmt.Fprintln(out, colours.paint(bold, p.summary))
}

// Problems writes problems as text, one to a line, whatever the format.
func (p Printer) Problems(problems []resource.Problem) {
	for _, problem := range problems {
		fmt.Fprintln(p.Out, problemLine(problem, palette(p.Colour)))
	}
}

func problemLine(problem resource.Problem, colours palette) string {
	c := yellow
	if problem.Severity == resource.Error {
		c = red
	}
	return colours.paint(c, string(problem.Severity)+":") + " " + Plain(problem.String())
}

func writeTextSection(out *bytes.Buffer, s section, colours palette) {
	fmt.Fprintln(out, colours.paint(bold, Plain(s.cluster)))
	if len(s.facts) > 0 {
		fmt.Fprintf(out, "  %s\n", Plain(strings.Join(s.facts, "; ")))
	}
	for _, h := range s.holds {
		fmt.Fprintf(out, "  %s\n", colours.paint(yellow, Plain(h)))
	}
	nameWidth, wordWidth := 0, len("drifted")
	for _, r := range s.rows {
		nameWidth = max(nameWidth, min(utf8.RuneCountInString(Plain(r.name)), widestName))
		wordWidth = max(wordWidth, len(r.word))
	}
	for _, r := range s.rows {
		writeTextRow(out, r, nameWidth, wordWidth, colours)
	}
	if s.discovery != "" {
		line := s.discovery
		if s.offer != nil {
			line += "   " + strings.TrimSpace(reviewLabel(s.offer)+" "+s.offer.URL)
		}
		fmt.Fprintf(out, "  %s %s\n", colours.paint(cyan, "?"), Plain(line))
	}
	for _, budget := range s.budgets {
		fmt.Fprintf(out, "  %s\n", colours.paint(dim, Plain(budget)))
	}
	for _, remark := range s.remarks {
		fmt.Fprintf(out, "  %s %s\n", colours.paint(cyan, "?"), Plain(remark))
	}
}

func writeTextRow(out *bytes.Buffer, r row, nameWidth, wordWidth int, colours palette) {
	var lines []string
	for _, d := range r.details {
		line := Plain(d.text)
		if d.caution != "" {
			line += "   " + colours.paint(red, "("+d.caution+")")
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		lines = []string{""}
	}
	if r.review != nil {
		lines[0] = strings.TrimSpace(lines[0] + "   " + Plain(reviewLabel(r.review)))
	}
	first := fmt.Sprintf("  %s %-*s   %s%*s  %s", colours.paint(r.mark.colour, r.mark.sign), nameWidth, Plain(r.name),
		colours.paint(r.mark.colour, r.word), wordWidth-len(r.word), "", lines[0])
	fmt.Fprintln(out, strings.TrimRight(first, " "))
	for _, line := range lines[1:] {
		fmt.Fprintf(out, "    %*s   %*s  %s\n", nameWidth, "", wordWidth, "", line)
	}
	for _, line := range r.patch {
		fmt.Fprintf(out, "      %s\n", colours.paint(cmp.Or(map[byte]colour{'+': green, '-': red}[(line + " ")[0]], dim), Plain(line)))
	}
	for _, sentence := range r.stakes() {
		fmt.Fprintf(out, "      %s\n", Plain(sentence))
	}
	if r.message != "" {
		fmt.Fprintf(out, "      %s\n", Plain(r.message))
	}
	if r.help != "" {
		fmt.Fprintf(out, "      %s\n", colours.paint(dim, "See "+r.help))
	}
}
