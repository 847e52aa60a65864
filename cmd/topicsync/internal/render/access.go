package render

import (
	"io"
	"strings"

	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// Access writes who can do what.
func (p Printer) Access(a reconcile.Access, problems []resource.Problem) error {
	if a.Allowed, a.Denied, a.Caveats = orEmpty(a.Allowed), orEmpty(a.Denied), orEmpty(a.Caveats); p.Format == JSON {
		return p.Object(struct {
			answer
			reconcile.Access
		}{answerWith(problems), a})
	}
	var rows [][]string
	for i, e := range append(a.Allowed, a.Denied...) {
		operations := strings.Join(e.Operations, ", ")
		if i >= len(a.Allowed) {
			operations = "NOT " + operations
		}
		rows = append(rows, []string{e.Cluster, e.Principal, strings.TrimSpace(e.Resource + " " + e.Name), operations, e.Via})
	}
	if len(a.Allowed) == 0 && len(a.Caveats) > 0 {
		a.Caveats = append([]string{"No entry allows anything."}, a.Caveats...)
	}
	return p.table([]string{"Cluster", "Who", "On", "Can", "Through"}, rows, strings.Join(a.Caveats, " "))
}

// File writes a file's text as it is or, for a program, with where it belongs.
func (p Printer) File(path, text string, problems []resource.Problem) error {
	if p.Format == JSON {
		return p.Object(struct {
			answer
			Path    string `json:"path"`
			Content string `json:"content"`
		}{answerWith(problems), path, text})
	}
	_, err := io.WriteString(p.Out, text)
	return err
}
