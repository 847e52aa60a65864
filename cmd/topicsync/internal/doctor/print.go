package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"topicsync/cmd/topicsync/internal/render"
)

// Print writes one line for each check, or one JSON object. Messages go through hide.
func Print(out io.Writer, format render.Format, checks []Check, hide func(string) string) error {
	checks = slices.Clone(checks)
	for i := range checks {
		checks[i].Message = oneLine(hide(checks[i].Message))
	}
	switch format {
	case render.JSON:
		return render.Printer{Out: out}.Object(struct {
			Version int     `json:"version"`
			OK      bool    `json:"ok"`
			Checks  []Check `json:"checks"`
		}{1, Failures(checks) == 0, checks})
	case render.Markdown:
		// An indented block keeps every character as text.
		return printLines(out, "    ", checks)
	default:
		return printLines(out, "", checks)
	}
}

// oneLine also spells out the invisible characters that a server may have sent.
func oneLine(text string) string { return render.Plain(strings.Join(strings.Fields(text), " ")) }

func printLines(out io.Writer, indent string, checks []Check) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, c := range checks {
		fmt.Fprintf(table, "%s%s\t%s\t%s\n", indent, c.Status, oneLine(c.Cluster+" "+c.Check), c.Message)
	}
	verdict := "No check failed."
	if failures := Failures(checks); failures > 0 {
		verdict = render.Count(failures, "check") + " failed."
	}
	fmt.Fprintf(table, "\n%s\n", verdict)
	return table.Flush()
}
