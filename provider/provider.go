// Package provider is the contract between the reconciler and a broker.
package provider

import (
	"cmp"
	"context"
	"errors"
	"time"

	"topicsync/reconcile/resource"
)

// Provider reads and changes one cluster. One pass uses it at a time. Every
// request that it sends has a deadline of its own, since ctx may have none.
type Provider interface {
	// List returns the cluster's identity and what exists on it, cheaply. It may
	// lag or omit what the caller cannot see, so it never proves an absence.
	List(ctx context.Context) (Inventory, error)

	// Read answers for each wanted resource, in order. A failure that concerns only
	// some of them makes those unreadable; an error means that nothing was read.
	Read(ctx context.Context, query Query) ([]resource.Live, error)

	// Check asks whether each change would be accepted, and changes nothing.
	// It returns, in order, nil, a Refusal, ErrUnchecked or a passing failure.
	Check(ctx context.Context, changes []Change) []error

	// Apply makes the changes in a safe order, waits for them to show for as long
	// as there is progress, and returns a result for each, in order. One refused
	// change stops no other. It calls proceed before every request that writes,
	// and sends no more once that fails. Repeating a change is harmless. Once it
	// has run for FreshFor it reads a value again before overwriting it, and it
	// never overwrites one that it finds Overtaken.
	Apply(ctx context.Context, changes []Change, proceed func() error) []Result

	// Close releases the provider's connections.
	Close()
}

// Vetoer is a Provider that knows of changes which its broker would accept and
// must not be sent, such as one that locks topicsync out.
type Vetoer interface {
	// Veto is asked at plan time, and writes nothing. It returns, in order, why
	// each change must not be made, or "".
	Veto(ctx context.Context, changes []Change) []string
}

// Inventory is what a cluster holds.
type Inventory struct {
	// ClusterID is empty if the broker has none.
	ClusterID string
	// Keys is the caller's to keep, and may be in any order. It lists a Singleton
	// with no name; that is read and changed under any.
	Keys []resource.Key
	// Endpoints is set by a provider of several servers that fail apart, such as Join.
	Endpoints []Listed
}

// Query says what to read.
type Query struct {
	// Wanted names each resource once.
	Wanted []Want
	// Careful asks for an answer to act on: fresh, by name, from every reachable
	// broker, and with Inherited, Fixed and Memo complete. While brokers disagree,
	// a resource is unreadable. Otherwise the answer only has to show what
	// deserves a careful look, and may reuse what the last List learned.
	Careful bool
}

// Want is one resource to read.
type Want struct {
	resource.Key
	// Declared holds all that Git declares for it. It is nil if Git has no definition.
	Declared resource.Fields
	// Texts holds those of Declared.
	Texts resource.Texts
	// Recorded holds what Git declared when it and the cluster last agreed. A quick read may leave it out.
	Recorded resource.Fields
	// Deleting says that it is about to be deleted, and asks for its Loss.
	Deleting bool
}

// Change is one resource's writes.
type Change struct {
	resource.Key
	// Set holds the values to write. With resource.Exists in it, the change
	// creates the resource with the other values, or deletes it. An unset value
	// for a Slow field asks only to clear up after an earlier change to it.
	Set resource.Values
	// Before is the careful read that the change was planned on. A deletion is by its ID.
	Before resource.Live
	// Declared holds all that Git declares for the resource.
	Declared resource.Fields
	Texts    resource.Texts
	// Memo is Live.Memo from before the first attempt at this change.
	Memo string
}

// Creates reports whether the change creates its resource.
func (c Change) Creates() bool { return c.Set[resource.Exists] == resource.Present }

// Deletes reports whether the change deletes its resource.
func (c Change) Deletes() bool { return c.Set[resource.Exists] == resource.Absent }

// FreshFor is how long a read may be written on. Brokers have no compare-and-swap,
// so a hand change made within it can be overwritten unseen.
const FreshFor = 3 * time.Second

// Overtaken returns an error if a newer read shows that writing the field could
// overwrite a value that Git has not been told of. The next pass records that value.
func (c Change) Overtaken(field string, now resource.Live) error {
	described, value := resource.KindNamed(c.Kind).Field(field), now.Fields.Get(field)
	switch unread := cmp.Or(now.Unreadable, now.WhyUnread(field)); {
	case unread != "":
		return errors.New("not sent, since it cannot be read again: " + unread)
	case now.ID != c.Before.ID:
		return errors.New("not sent, since it has just been deleted or recreated")
	case now.Frozen[field] != "", c.Before.Frozen[field] != "":
		return nil
	case described.Equal(value, c.Before.Fields.Get(field)), described.Equal(value, c.Set[field]):
		return nil
	}
	return errors.New("not sent, since " + resource.ShortName(field) + " has just been changed outside Git")
}

// Result is what became of a change. A field of Change.Set that is in none of the
// maps was accepted, and After shows how the broker echoes it: perhaps clamped,
// respelt or not at all. A creation or deletion reports under resource.Exists alone,
// but for the fields that a Piecemeal kind is given once it exists.
type Result struct {
	// After need hold only the fields that were written, unless the change was a creation.
	After resource.Live
	// Refused holds the broker's words for each field that it certainly did not write.
	Refused map[string]string
	// Failed says why a field may or may not have been written, such as a lost reply.
	Failed map[string]string
	// Abandoned says why each field was given up on, perhaps half written. Only a person can have it tried again.
	Abandoned map[string]string
	// Running gives the progress of each field that was accepted and has not finished.
	Running map[string]string
}

// Created reports whether a creation went through and was read back.
func (r Result) Created() bool {
	return r.After.Found && r.Refused[resource.Exists] == "" && r.Failed[resource.Exists] == ""
}

// Refusal is a broker's considered no, in its own words.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrUnchecked says that the broker has no way to try a change without making it.
var ErrUnchecked = errors.New("the broker cannot check this change without making it")

// ErrNotAllowed is beside a Refusal that is only for lack of a right, and so says nothing of the change itself.
var ErrNotAllowed = errors.New("not allowed")
