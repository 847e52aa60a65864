package wire

import (
	"cmp"
	"errors"
	"slices"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// Attempt is a change on its way through Apply or Check.
type Attempt struct {
	*provider.Change
	Result provider.Result
	// Awaited lists the fields that the broker has acknowledged and not yet shown.
	Awaited []string
	// denied lists the refused fields that topicsync has no right to write.
	denied []string
}

// Fields lists what the result reports on.
func (a *Attempt) Fields() []string {
	if a.Creates() || a.Deletes() {
		return []string{resource.Exists}
	}
	return a.Set.Names()
}

// Reported reports whether a field is refused, failed or running.
func (a *Attempt) Reported(field string) bool {
	return a.Result.Refused[field] != "" || a.Result.Failed[field] != "" || a.Result.Running[field] != ""
}

// Report notes a write's outcome. Without an error, the fields are to be read back.
func (a *Attempt) Report(err error, fields ...string) {
	for _, field := range fields {
		switch {
		case err == nil:
			a.Awaited = append(a.Awaited, field)
		case IsRefusal(err):
			if Note(&a.Result.Refused, field, err.Error()); isDenial(err) {
				a.denied = append(a.denied, field)
			}
		default:
			Note(&a.Result.Failed, field, err.Error())
		}
	}
}

// FirstError returns the first refusal of what is in some fields, or else the first Denial, or else the first failure.
func (a *Attempt) FirstError(fields []string) error {
	var denial, failure error
	for _, field := range fields {
		switch {
		case slices.Contains(a.denied, field):
			denial = cmp.Or[error](denial, Denial(a.Result.Refused[field]))
		case a.Result.Refused[field] != "":
			return provider.Refusal(a.Result.Refused[field])
		case a.Result.Failed[field] != "":
			failure = cmp.Or(failure, errors.New(a.Result.Failed[field]))
		}
	}
	return cmp.Or(denial, failure)
}

// Running notes a field that was accepted and has not finished.
func (a *Attempt) Running(field, progress string) { Note(&a.Result.Running, field, progress) }

// Note gives the reason for a field, in one of the maps of a result or of a live resource.
func Note(reasons *map[string]string, field, reason string) {
	if *reasons == nil {
		*reasons = map[string]string{}
	}
	(*reasons)[field] = reason
}
