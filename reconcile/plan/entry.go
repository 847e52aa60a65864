package plan

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"topicsync/reconcile/resource"
)

// Entry is the record of one resource: the last time that Git and the cluster
// agreed, and what has been under way since. Change only a Clone.
type Entry struct {
	ID string `json:"id,omitempty"`
	// Successor is the ID of a resource recreated by hand, until it is in sync and becomes ours.
	Successor string   `json:"successor,omitempty"`
	File      string   `json:"file,omitempty"`
	Standing  Standing `json:"standing,omitempty"`
	// Declared is what Git said, and Echoed what the broker showed once that was applied.
	Declared resource.Fields `json:"declared,omitempty"`
	Echoed   resource.Fields `json:"echoed,omitempty"`
	// Ignored holds the ignoreFields patterns under which Echoed was taken.
	Ignored []string `json:"ignored,omitempty"`
	// Kept is Definition.Kept as it last was.
	Kept map[string]string `json:"kept,omitempty"`
	// Granted and Partial are the definition's, as they last were. Granted keeps a field until it has been revoked.
	Granted []string `json:"granted,omitempty"`
	Partial bool     `json:"partial,omitempty"`
	// Unadopted lists the declared fields, and resource.Exists, that are still as they were before adoption.
	Unadopted []string `json:"unadopted,omitempty"`

	// Intent holds each write that may have been sent and has not been read back.
	Intent  map[string]Intended `json:"intent,omitempty"`
	Memo    string              `json:"memo,omitempty"`
	Refusal *Refusal            `json:"refusal,omitempty"`
	// Restores holds when each field was lately restored.
	Restores map[string][]time.Time `json:"restores,omitempty"`

	Drift map[string]Sighting `json:"drift,omitempty"`
	// Undone holds the hand changes that were overwritten, until their review ends.
	Undone resource.Values `json:"undone,omitempty"`
	// Offered holds every value that a merge of our proposal could still bring into Git.
	Offered map[string][]resource.Value `json:"offered,omitempty"`
	// Merged and Rejected hold what a proposal showed when a person merged or closed it.
	Merged   resource.Values `json:"merged,omitempty"`
	Rejected resource.Values `json:"rejected,omitempty"`
	// Confirmed says that a person asked for the rejection even though it can discard data.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Standing says whether a recorded resource is ours.
type Standing string

// The standings.
const (
	Owned Standing = ""
	// Creating is a resource that we have not yet seen exist.
	Creating Standing = "creating"
	// Followed is a resource whose definition says managed: false.
	Followed Standing = "followed"
)

// Intended is a write that has been announced in Git.
type Intended struct {
	// From is the value that it overwrites.
	From resource.Value `json:"from"`
	// To holds each value that may have been sent, the latest last.
	To    []resource.Value `json:"to"`
	Cause Cause            `json:"cause"`
	// Undeclared marks an override that is put back though Git does not name it.
	Undeclared bool `json:"undeclared,omitempty"`
	// Abandoned is why the provider gave up on it.
	Abandoned string `json:"abandoned,omitempty"`
}

func (w Intended) latest() resource.Value { return w.To[len(w.To)-1] }

// Cause is why a field is written.
type Cause string

// The causes.
const (
	ByCommit    Cause = "commit"
	ByAdoption  Cause = "adoption"
	ByConflict  Cause = "conflict"
	ByRevert    Cause = "revert"
	ByRejection Cause = "rejection"
	ByCommand   Cause = "command"
	// ByLapse recreates what the broker itself removed.
	ByLapse Cause = "lapse"
)

// Restores reports whether such a write puts back what Git already said.
func (c Cause) Restores() bool { return c.unattended() || c == ByRejection || c == ByCommand }

// unattended reports whether such a write can come round again with nobody deciding anything.
func (c Cause) unattended() bool { return c == ByRevert || c == ByLapse }

// guarded reports whether such a write comes about without anyone having asked for its effect.
func (c Cause) guarded() bool { return c == ByAdoption || c == ByConflict || c == ByRejection }

// Refusal is a set of writes that the broker would not take.
type Refusal struct {
	Set    resource.Values `json:"set"`
	Reason string          `json:"reason"`
	// Git is the definition at the time; any change to it earns a new try.
	Git resource.Fields `json:"git,omitempty"`
	// Final says that it was refused after passing a check, so checks prove nothing.
	Final bool `json:"final,omitempty"`
}

// Sighting is a drifted value, and when it was first seen.
type Sighting struct {
	Value resource.Value `json:"value"`
	Since time.Time      `json:"since"`
}

// Clone returns a copy whose maps are all ready to be changed. The slices in
// them are shared, so replace one rather than changing it.
func (e *Entry) Clone() *Entry {
	c := *e
	c.Declared, c.Echoed = cloned(e.Declared), cloned(e.Echoed)
	c.Intent, c.Restores, c.Drift = cloned(e.Intent), cloned(e.Restores), cloned(e.Drift)
	c.Undone, c.Offered = cloned(e.Undone), cloned(e.Offered)
	c.Merged, c.Rejected = cloned(e.Merged), cloned(e.Rejected)
	c.Unadopted = slices.Clone(e.Unadopted)
	return &c
}

// LastSeen returns the values that the cluster had when it was last compared.
func (e *Entry) LastSeen() resource.Fields {
	fields := cloned(e.Echoed)
	for name, seen := range e.Drift {
		if fields.Put(name, seen.Value); name == resource.Exists {
			return nil
		}
	}
	return fields
}

// Offer notes that a merge could bring the value into Git.
func (e *Entry) Offer(name string, v resource.Value) {
	if !slices.Contains(e.Offered[name], v) {
		e.Offered[name] = append(slices.Clone(e.Offered[name]), v)
	}
}

// Tidy gives an entry the one form that it has when read from the record, and returns it.
func (e *Entry) Tidy() *Entry {
	e.Declared, e.Echoed = orNil(e.Declared), orNil(e.Echoed)
	e.Intent, e.Restores, e.Drift = orNil(e.Intent), orNil(e.Restores), orNil(e.Drift)
	e.Undone, e.Offered = orNil(e.Undone), orNil(e.Offered)
	e.Merged, e.Rejected = orNil(e.Merged), orNil(e.Rejected)
	if e.Declared.Equal(e.Echoed) {
		e.Echoed = e.Declared
	}
	if len(e.Ignored) == 0 {
		e.Ignored = nil
	}
	if len(e.Unadopted) == 0 {
		e.Unadopted = nil
	}
	if e.Intent == nil {
		e.Memo = ""
	}
	e.Confirmed = e.Confirmed && e.Rejected != nil
	return e
}

// Equal compares two tidy entries, either of which may be nil.
func (e *Entry) Equal(other *Entry) bool { return e == other || reflect.DeepEqual(e, other) }

// AtRest reports whether the entry holds an agreement and nothing under way.
func (e *Entry) AtRest() bool {
	return e.Standing != Creating && e.Refusal == nil &&
		len(e.Unadopted)+len(e.Intent)+len(e.Drift)+len(e.Undone)+len(e.Offered)+len(e.Merged)+len(e.Rejected) == 0
}

func cloned[M ~map[string]V, V any](m M) M {
	if m == nil {
		return M{}
	}
	return maps.Clone(m)
}

func orNil[M ~map[string]V, V any](m M) M {
	if len(m) == 0 {
		return nil
	}
	return m
}
