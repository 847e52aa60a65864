package render

import (
	"bytes"
	"fmt"

	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// Files lists the files that a command wrote.
func (p Printer) Files(written []string, problems []resource.Problem) error {
	if p.Format == JSON {
		return p.Object(struct {
			Version  int                `json:"version"`
			Problems []resource.Problem `json:"problems"`
			Files    []string           `json:"files"`
		}{reconcile.ReportVersion, orEmpty(problems), orEmpty(written)})
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "Wrote %s.\n", Count(len(written), "file"))
	for _, name := range written {
		out.WriteString(p.listItem(name))
	}
	_, err := out.WriteTo(p.Out)
	return err
}

func (p Printer) listItem(text string) string {
	if p.Format == Markdown {
		return "- " + code(text) + "\n"
	}
	return "  " + Plain(text) + "\n"
}
