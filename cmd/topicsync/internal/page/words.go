package page

import (
	"strings"
	"time"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

func human(kindName, field string, value resource.Value) string {
	kind := resource.KindNamed(kindName)
	switch {
	case field == resource.Exists && value == resource.Present:
		return "yes"
	case field == resource.Exists:
		return "no"
	case value == resource.Of(""):
		return `""`
	case kind == nil:
		return render.Plain(value.Text)
	}
	return render.Plain(kind.Field(field).Human(value))
}

// side spells one side of a difference, with what it inherits if it is unset.
func side(kind string, diff plan.Diff, value resource.Value) string {
	if !value.IsSet && diff.Inherited.IsSet {
		return "unset (inherits " + human(kind, diff.Field, diff.Inherited) + ")"
	}
	return human(kind, diff.Field, value)
}

// person leaves out an author's address.
func person(by string) string {
	name, _, _ := strings.Cut(by, " <")
	return render.Plain(name)
}

func ago(t time.Time) string {
	const day = 24 * time.Hour
	switch age := max(time.Since(t), 0); {
	case age < time.Second:
		return "just now"
	case age < time.Minute:
		return render.Count(int(age/time.Second), "second") + " ago"
	case age < 2*time.Hour:
		return render.Count(int(age/time.Minute), "minute") + " ago"
	case age < 2*day:
		return render.Count(int(age/time.Hour), "hour") + " ago"
	default:
		return render.Count(int(age/day), "day") + " ago"
	}
}

// cut is how many of a list were left out.
func cut(total, shown int) int { return total - shown }
