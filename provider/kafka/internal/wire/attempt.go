package wire

import (
	"errors"

	"topicsync/provider"
	"topicsync/reconcile/resource"
)

// Attempt is a change on its way through Apply or Check.
type Attempt struct {
	*provider.Change
	Result provider.Result
	// Awaited lists the fields that the broker has acknowledged and not yet shown.
	Awaited []string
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
			Note(&a.Result.Refused, field, err.Error())
		default:
			Note(&a.Result.Failed, field, err.Error())
		}
	}
}

// FirstError returns the first refusal among some fields, or else the first failure.
func (a *Attempt) FirstError(fields []string) (failure error) {
	for _, field := range fields {
		if words := a.Result.Refused[field]; words != "" {
			return provider.Refusal(words)
		} else if words := a.Result.Failed[field]; words != "" && failure == nil {
			failure = errors.New(words)
		}
	}
	return failure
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
