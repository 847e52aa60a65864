package page

import (
	"fmt"
	"strings"
	"time"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// human has a cell of its own to fill, so it also spells whether the resource exists.
func human(kind, field string, value resource.Value) string {
	switch {
	case field != resource.Exists:
		return render.Human(kind, field, value)
	case value == resource.Present:
		return "yes"
	}
	return "no"
}

func side(kind string, diff plan.Diff, value resource.Value) string {
	if diff.Field == resource.Exists {
		return human(kind, diff.Field, value)
	}
	return render.Side(kind, diff, value)
}

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// person leaves out an author's address.
func person(by string) string {
	name, _, _ := strings.Cut(by, " <")
	return name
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
