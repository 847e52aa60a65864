package render

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"

	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// answer starts the JSON of every command that gives no report.
type answer struct {
	Version  int                `json:"version"`
	Problems []resource.Problem `json:"problems"`
}

func answerWith(problems []resource.Problem) answer {
	return answer{reconcile.ReportVersion, orEmpty(problems)}
}

// table writes rows as text or Markdown, and then a closing line.
func (p Printer) table(headings []string, rows [][]string, closing string) error {
	var out bytes.Buffer
	line := func(to *tabwriter.Writer, cells []string, escape func(string) string) {
		var escaped []string
		for _, c := range cells {
			escaped = append(escaped, escape(c))
		}
		if p.Format == Markdown {
			fmt.Fprintf(to, "| %s |\n", strings.Join(escaped, " | "))
		} else {
			fmt.Fprintln(to, strings.Join(escaped, "\t"))
		}
	}
	if len(rows) > 0 {
		columns, escape := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0), Plain
		if line(columns, headings, Plain); p.Format == Markdown {
			fmt.Fprintln(columns, strings.Repeat("|---", len(headings))+"|")
			escape = cell
		}
		for _, cells := range rows {
			line(columns, cells, escape)
		}
		fmt.Fprintln(columns)
		columns.Flush()
	}
	if closing != "" {
		fmt.Fprintln(&out, Plain(closing))
	}
	_, err := out.WriteTo(p.Out)
	return err
}
