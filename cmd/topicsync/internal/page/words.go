package page

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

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

// sentence makes one of a clause.
func sentence(clause string) string {
	first, size := utf8.DecodeRuneInString(clause)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + clause[size:] + "."
}

// person leaves out an author's address.
func person(by string) string {
	name, _, _ := strings.Cut(by, " <")
	return name
}

func ago(t time.Time) string {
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
