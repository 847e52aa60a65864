package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"topicsync/reconcile"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// Unused writes topics in the order given. idle is how long they have had no write.
func (p Printer) Unused(topics []reconcile.UnusedTopic, idle string, problems []resource.Problem) error {
	if p.Format == JSON {
		return p.Object(struct {
			answer
			Topics []reconcile.UnusedTopic `json:"topics"`
		}{answerWith(problems), orEmpty(topics)})
	}
	var rows [][]string
	for _, t := range topics {
		size, messages, lastWrite := "unknown", "unknown", "none since "+moment(t.IdleSince)
		if t.Bytes != nil {
			size = impact.Size(*t.Bytes)
		}
		if t.Messages != nil {
			messages = humanize.Comma(*t.Messages)
		}
		if !t.LastWrite.IsZero() {
			lastWrite = moment(t.LastWrite)
		}
		var groups []string
		for _, g := range t.Groups {
			groups = append(groups, g.Name)
		}
		rows = append(rows, []string{t.Cluster, t.Name, size, messages, lastWrite, cmp.Or(strings.Join(groups, ", "), "none"), cmp.Or(t.Team, "none"), cmp.Or(t.File, "not in Git")})
	}
	closing := fmt.Sprintf("%s with no write in %s and no known reader. A reader outside any group cannot be seen, so ask before you delete.", Count(len(topics), "topic"), idle)
	if len(topics) == 0 {
		closing = "No topic is known to have gone unused for " + idle + "."
	}
	return p.table([]string{"Cluster", "Topic", "Size", "Messages", "Last write", "Idle groups", "Team", "File"}, rows, closing)
}
