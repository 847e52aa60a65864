package wire

import (
	"context"
	"errors"
	"maps"
	"slices"

	"topicsync/provider/internal/partial"
	"topicsync/reconcile/resource"
)

// Edits holds, for each attempt, the fields that one request writes. Kafka takes or refuses them as a whole.
type Edits map[*Attempt]resource.Values

// Editor is how one sort of Edits is written. Its maps go by the resources' names.
type Editor struct {
	// Send must heed Writer.ValidateOnly.
	Send func(edits map[string]resource.Values) map[string]error
	// Reread reads the resources carefully.
	Reread func(names []string) map[string]resource.Live
}

// Edit sends the edits, and reports each field. If the broker refuses some fields
// of a resource, the rest go in a second write, again all at once.
func (w *Writer) Edit(ctx context.Context, edits Edits, editor Editor) {
	for edits.holdBack(); len(edits) > 0; edits.holdBack() {
		edits = w.sift(edits.send(editor), edits, editor)
		if len(edits) > 0 && w.Stale(ctx) {
			edits.confirm(editor)
		}
	}
}

func (edits Edits) byName() map[string]resource.Values {
	named := make(map[string]resource.Values, len(edits))
	for a, values := range edits {
		named[a.Name] = values
	}
	return named
}

func (edits Edits) send(editor Editor) map[string]error { return editor.Send(edits.byName()) }

// holdBack takes out the fields that have been reported, and those that must not go without them.
func (edits Edits) holdBack() {
	for a, values := range edits {
		if len(a.Result.Refused)+len(a.Result.Failed) > 0 {
			a.holdBack(values.Names(), partial.Of(*a.Change))
		}
		if maps.DeleteFunc(values, func(field string, _ resource.Value) bool { return a.Reported(field) }); len(values) == 0 {
			delete(edits, a)
		}
	}
}

// holdBack goes round again after each field that it holds, since that one may have protected another.
func (a *Attempt) holdBack(unsent []string, risks partial.Risks) {
	for i, field := range unsent {
		if err := risks.Hold(a.Result, field); err != nil && a.Result.Refused[field] == "" {
			delete(a.Result.Failed, field)
			a.Report(err, field)
			a.holdBack(slices.Delete(unsent, i, i+1), risks)
			return
		}
	}
}

// confirm gives up the fields that a hand has overtaken.
func (edits Edits) confirm(editor Editor) {
	now := editor.Reread(slices.Sorted(maps.Keys(edits.byName())))
	for a, values := range edits {
		for field := range values {
			if err := a.Overtaken(field, now[a.Name]); err != nil && !a.Reported(field) {
				a.Report(err, field)
			}
		}
	}
}

// sift reports the outcomes. Where only some fields of an edit are at fault, it reports those, and returns the edit.
func (w *Writer) sift(outcomes map[string]error, edits Edits, editor Editor) (left Edits) {
	left = Edits{}
	for a, values := range edits {
		if err := outcomes[a.Name]; len(values) > 1 && !w.ValidateOnly && objects(err) {
			left[a] = values
		} else {
			a.Report(err, values.Names()...)
		}
	}
	for a, faults := range w.findFaults(left, editor) {
		for field, err := range faults {
			a.Report(err, field)
		}
		if len(faults) == 0 { // it passes validation, and so would be sent for ever
			a.Report(outcomes[a.Name], left[a].Names()...)
		}
	}
	return left
}

// objects reports whether the broker has refused a write for what is in it.
func objects(err error) bool {
	return errors.As(err, new(*answer)) && IsRefusal(err) && !isDenial(err)
}

// findFaults has the broker validate a growing part of each edit, and returns why each other field
// is not in it. Some fields are valid only beside others, so those left over are tried again.
func (w *Writer) findFaults(edits Edits, editor Editor) map[*Attempt]map[string]error {
	defer func(was bool) { w.ValidateOnly = was }(w.ValidateOnly)
	w.ValidateOnly = true
	faults, untried, valid := map[*Attempt]map[string]error{}, map[*Attempt][]string{}, Edits{}
	for a, values := range edits {
		faults[a], untried[a], valid[a] = map[string]error{}, values.Names(), resource.Values{}
	}
	for len(untried) > 0 {
		trial := Edits{}
		for a, fields := range untried {
			trial[a] = maps.Clone(valid[a])
			trial[a][fields[0]] = edits[a][fields[0]]
		}
		outcomes := trial.send(editor)
		for a, fields := range untried {
			if faults[a][fields[0]], untried[a] = outcomes[a.Name], fields[1:]; outcomes[a.Name] == nil {
				delete(faults[a], fields[0])
				valid[a], untried[a] = trial[a], append(untried[a], slices.Sorted(maps.Keys(faults[a]))...)
				clear(faults[a])
			}
			if len(untried[a]) == 0 {
				delete(untried, a)
			}
		}
	}
	return faults
}
