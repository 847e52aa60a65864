package resource

// Live is what a cluster says about one resource. Its maps may be shared
// between resources and must not be modified.
type Live struct {
	// Found says that the resource exists. Without Unreadable, false means that the cluster said it does not.
	Found bool
	// Unreadable, when not empty, is why nothing is known about the resource,
	// which must then not be taken for absent.
	Unreadable string
	// ID changes when the resource is recreated. It is empty if the broker has none.
	ID string

	// Its values.

	// Fields holds the resource's own values, not those that it inherits.
	Fields Fields
	// Inherited holds the value that each field has, or would have, without one of its own.
	Inherited Fields
	// Texts holds those of its Long fields. Matches marks the
	// fields of which the cluster has said that it has the declared value, in a form of its own.
	Texts   Texts
	Matches map[string]bool
	// Unmatched says why its Opaque field is not among those, and how to mend that. It is empty if that was not tried.
	Unmatched string
	// Implied marks the values in Fields that the broker would hold though nobody
	// had named them, such as the other half of a Group. Each is as good as unset.
	Implied map[string]bool
	// Preset marks the fields that are as the cluster came, with no value that
	// anyone set through its API. Declaring one takes nothing over.
	Preset map[string]bool
	// Uneven says how the servers differ, for each field on which they do. Fields
	// then holds a value that is not the declared one.
	Uneven map[string]string

	// What stands in the way of a read or a write.

	// Unread gives the reason for each section, such as "acls.*", of which not even the fields' names are known.
	Unread map[string]string
	// Frozen gives the reason for each field that cannot be read or written just now.
	Frozen map[string]string
	// Fixed gives the reason for each field that this cluster cannot change in place.
	Fixed map[string]string
	// Unfit gives the reason for each field whose declared value, or absence,
	// this cluster must not be given. Nothing is then written to the resource.
	Unfit map[string]string

	// What lies behind an absence, and what a write would set off.

	// Lapsed, when not empty, says that the broker itself may have removed the resource, and how to stop that.
	Lapsed string
	// Loss says what deleting the resource would lose, if that was asked and is known.
	Loss string
	// Upheaval says, for the plan, what else a change to a field sets off, such as restarts.
	Upheaval map[string]string

	// Leftover names a Slow field whose change by us has left something behind, such as a throttle.
	Leftover string
	// Memo is opaque provider state from before a write, such as which throttles
	// were already set. It is kept in the intent and comes back with the change.
	Memo string
}

// InEffect returns the field's own value, or else the one it inherits.
func (l Live) InEffect(field string) Value {
	if own := l.Fields.Get(field); own.IsSet {
		return own
	}
	return l.Inherited.Get(field)
}

// WhyUnread says why the field's section cannot be read, or returns "".
func (l Live) WhyUnread(field string) string {
	for section, reason := range l.Unread {
		if match(section, field) {
			return reason
		}
	}
	return ""
}
