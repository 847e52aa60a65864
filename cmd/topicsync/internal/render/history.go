package render

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"topicsync/reconcile"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// History writes events in the order given.
func (p Printer) History(events []reconcile.Event, problems []resource.Problem) error {
	if p.Format == JSON {
		events = orEmpty(slices.Clone(events))
		for i := range events {
			events[i].Changes = orEmpty(events[i].Changes)
		}
		return p.Object(struct {
			answer
			Events []reconcile.Event `json:"events"`
		}{answerWith(problems), events})
	}
	var out bytes.Buffer
	switch {
	case len(events) == 0:
		out.WriteString("No history.\n")
	case p.Format == Markdown:
		writeMarkdownHistory(&out, events)
	default:
		writeTextHistory(&out, events)
	}
	_, err := out.WriteTo(p.Out)
	return err
}

func writeTextHistory(out *bytes.Buffer, events []reconcile.Event) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, event := range events {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", moment(event.Time), Plain(event.Cluster), Plain(event.Key.String()), Plain(event.What), Plain(cause(event)))
		for _, change := range describeChanges(event) {
			fmt.Fprintf(table, "\t\t\t\t  %s\n", Plain(change))
		}
	}
	table.Flush()
}

func writeMarkdownHistory(out *bytes.Buffer, events []reconcile.Event) {
	out.WriteString("| Time | Cluster | Resource | Event | Changes | Cause |\n|---|---|---|---|---|---|\n")
	for _, event := range events {
		changes := describeChanges(event)
		for i := range changes {
			changes[i] = cell(changes[i])
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s | %s | %s |\n", moment(event.Time), cell(event.Cluster), cell(event.Key.String()),
			cell(event.What), strings.Join(changes, "<br>"), cell(cause(event)))
	}
}

func describeChanges(event reconcile.Event) []string {
	var lines []string
	if event.Reason != "" {
		lines = append(lines, event.Reason)
	}
	for _, change := range event.Changes {
		switch {
		case change.Field == resource.Exists && (event.What == string(plan.Create) || event.What == string(plan.Delete)):
		case event.What == string(plan.Create):
			lines = append(lines, resource.ShortName(change.Field)+" "+Human(event.Kind, change.Field, change.To))
		case change.Field != resource.Exists:
			lines = append(lines, fmt.Sprintf("%s %s → %s", resource.ShortName(change.Field),
				Human(event.Kind, change.Field, change.From), Human(event.Kind, change.Field, change.To)))
		case change.To == resource.Present:
			lines = append(lines, "created")
		default:
			lines = append(lines, "deleted")
		}
	}
	return lines
}

func cause(event reconcile.Event) string {
	var parts []string
	merger, _, _ := strings.Cut(event.By, " <")
	if event.PullRequest != "" && event.Author != "" && event.Author != merger && event.Author != event.By {
		parts = append(parts, "by "+event.Author, "merged by "+event.By)
	} else if event.By != "" {
		parts = append(parts, "by "+event.By)
	}
	if len(event.Approvers) > 0 {
		parts = append(parts, "approved by "+strings.Join(event.Approvers, " and "))
	}
	if event.Commit != "" {
		parts = append(parts, "commit "+ShortCommit(event.Commit))
	}
	if link := cmp.Or(event.PullRequest, event.Review); link != "" {
		parts = append(parts, link)
	}
	return strings.Join(parts, ", ")
}
