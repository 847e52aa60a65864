package native

import (
	"slices"

	"topicsync/gitsource/manifest/internal/advice"
	"topicsync/gitsource/manifest/internal/document"
	"topicsync/gitsource/manifest/internal/yamldoc"
	"topicsync/reconcile/resource"
)

func readReferences(r *document.Reader, e yamldoc.Entry) {
	const form = "Write each as {name: acme.Money, subject: money}"
	if e.Value.Kind != yamldoc.List && !e.Value.Null {
		r.Fail(e.Key.Line, "references must be a list. %s", form)
	}
	var all []resource.Reference
	for _, item := range e.Value.Items {
		var ref resource.Reference
		for _, part := range item.Entries {
			switch key := part.Key.Text; key {
			case "name":
				ref.Name, _ = r.Name(part)
			case "subject":
				ref.Subject, _ = r.Name(part)
			case "version":
				ref.Version = int(document.Number(r.Option(part, resource.Field{Type: resource.Integer, Range: &resource.Range{Min: 1, Max: 1<<31 - 1}})))
			default:
				r.Fail(part.Key.Line, "%s is not part of a reference. %s", advice.Shown(key), advice.Among(key, []string{"name", "subject", "version"}))
			}
		}
		if ref.Name == "" || ref.Subject == "" {
			r.Fail(item.Line, "this reference lacks a name or a subject. %s", form)
		} else if slices.ContainsFunc(all, func(other resource.Reference) bool { return other.Name == ref.Name }) {
			r.Fail(item.Line, "there are two references named %s. Remove one", advice.Shown(ref.Name))
		}
		if all = append(all, ref); r.GivesUp(item.Line) {
			return
		}
	}
	if len(all) > 0 {
		r.Layer.Set(resource.References, resource.ReferencesText(all), e.Key.Line)
	} else {
		r.Layer.Unset(resource.References, e.Key.Line)
	}
}
