package render

import (
	"bytes"

	"topicsync/cmd/topicsync/internal/importer"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// Imported lists the files that import wrote, and what it could not carry over.
func (p Printer) Imported(written []string, omitted []importer.Omission, problems []resource.Problem) error {
	if p.Format == JSON {
		return p.Object(struct {
			Version        int                 `json:"version"`
			Problems       []resource.Problem  `json:"problems"`
			Files          []string            `json:"files"`
			NotCarriedOver []importer.Omission `json:"notCarriedOver"`
		}{reconcile.ReportVersion, orEmpty(problems), orEmpty(written), orEmpty(omitted)})
	}
	if err := p.Files(written, nil); err != nil || len(omitted) == 0 {
		return err
	}
	out := bytes.NewBufferString("\nNot carried over:\n")
	for _, omission := range omitted {
		out.WriteString(p.listItem(omission.String()))
	}
	_, err := out.WriteTo(p.Out)
	return err
}
