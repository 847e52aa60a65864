package render

import (
	"fmt"

	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Human spells a field's value in the unit that a person would use.
func Human(kindName, field string, value resource.Value) string {
	if value == resource.Of("") {
		return `""`
	}
	if kind := resource.KindNamed(kindName); kind != nil {
		return kind.Field(field).Human(value)
	}
	return (&resource.Field{}).Human(value)
}

// Side spells one side of a difference, with what it inherits if it is unset.
func Side(kind string, diff plan.Diff, value resource.Value) string {
	if !value.IsSet && diff.Inherited.IsSet {
		return "unset (inherits " + Human(kind, diff.Field, diff.Inherited) + ")"
	}
	return Human(kind, diff.Field, value)
}

// ShortCommit is the start of a commit's ID.
func ShortCommit(id string) string { return id[:min(len(id), 8)] }

// Count is a number with its noun, such as "1 error" or "2 errors".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
