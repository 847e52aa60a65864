// Package record is a cluster's record: what it holds, its files, and the
// branch that they live on.
package record

import (
	"hash/fnv"
	"iter"
	"maps"
	"reflect"
	"slices"
	"time"

	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Header is what the record says of the cluster as a whole.
type Header struct {
	Version   int    `json:"version"`
	ClusterID string `json:"clusterId,omitempty"`
	// Commit is the definitions' commit when the record last changed, at Changed.
	Commit    string    `json:"commit,omitempty"`
	Changed   time.Time `json:"changed,omitzero"`
	Lease     *Lease    `json:"lease,omitempty"`
	Discovery *Review   `json:"discovery,omitempty"`
}

// Lease says who may write to the cluster, and until when.
type Lease struct {
	Holder  string    `json:"holder"`
	Expires time.Time `json:"expires"`
}

// Item is all that the record holds about one resource. Replace its parts; do not change them.
type Item struct {
	Entry    *plan.Entry
	Proposal *Review
	Reverted *Review
	Found    *Found
	// Left marks a resource that was released or declined, and is not offered again.
	Left bool
}

// Found is an undefined resource that discovery has noticed.
type Found struct {
	Since time.Time `json:"since"`
	// Shown is a digest of the definition that the discovery shows for it.
	Shown string `json:"shown,omitempty"`
	// Offered holds the digest of each definition that a merge could still bring into Git.
	Offered []string `json:"offered,omitempty"`
}

// Review is one of our branches and its pull request.
type Review struct {
	Branch string      `json:"branch"`
	State  ReviewState `json:"state"`
	Since  time.Time   `json:"since"`
	// Pending says that a push, and the pull request for it, are announced and not yet confirmed.
	Pending bool `json:"pending,omitempty"`
	// Head is the last commit that we confirmed pushing, Base its parent and Shown its values.
	Head  string          `json:"head,omitempty"`
	Base  string          `json:"base,omitempty"`
	Shown resource.Values `json:"shown,omitempty"`
	// File is the path that it changes, if there is just one, and FileID its new content, if any.
	File   string `json:"file,omitempty"`
	FileID string `json:"fileId,omitempty"`
	// Note says that File is a note, because the definition could not be edited.
	Note    bool   `json:"note,omitempty"`
	Number  int    `json:"number,omitempty"`
	URL     string `json:"url,omitempty"`
	EndedBy string `json:"endedBy,omitempty"`
	// Told is a digest of our last comment, so that it is not sent again.
	Told string `json:"told,omitempty"`
}

// ReviewState is how far a review has come.
type ReviewState string

// The review states.
const (
	Open      ReviewState = "open"
	Merged    ReviewState = "merged"
	Rejected  ReviewState = "rejected"
	Dismissed ReviewState = "dismissed"
	// Withdrawing is recorded before we close a review, so that our close is never taken for a person's.
	Withdrawing ReviewState = "withdrawing"
)

// Event is one line of a cluster's history.
type Event struct {
	resource.Key
	What    plan.Happening `json:"event"`
	Cause   plan.Cause     `json:"cause,omitempty"`
	Changes []Change       `json:"fields,omitempty"`
	File    string         `json:"file,omitempty"`
	// The definition changed in a commit after After, up to and including Commit.
	Commit   string `json:"commit,omitempty"`
	After    string `json:"after,omitempty"`
	Review   string `json:"review,omitempty"`
	Reviewer string `json:"reviewer,omitempty"`
}

// Change is one field's part in an event.
type Change struct {
	Field string         `json:"field"`
	From  resource.Value `json:"from"`
	To    resource.Value `json:"to"`
}

// shardCount spreads the items over files, so that a small change rewrites
// little. It is part of the format.
const shardCount = 64

// Record is one cluster's record as a pass sees and changes it.
type Record struct {
	Header
	// Damage names the files that could not be read. What they held counts as lost.
	Damage []string

	tip    string
	saved  Header
	shards [shardCount]map[resource.Key]Item
	dirty  [shardCount]bool
	events []Event
}

func shardOf(key resource.Key) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(key.Name)) // a hash never fails to write
	return int(h.Sum32() % shardCount)
}

// Get returns a resource's item, which is zero if the record has none.
func (r *Record) Get(key resource.Key) Item { return r.shards[shardOf(key)][key] }

// Update changes a resource's item. An item left zero is removed.
func (r *Record) Update(key resource.Key, change func(*Item)) {
	n := shardOf(key)
	before := r.shards[n][key]
	after := before
	change(&after)
	if after == before || reflect.DeepEqual(after, before) {
		return
	}
	if !r.dirty[n] { // until now it was shared with the store's copy
		shared := r.shards[n]
		r.shards[n], r.dirty[n] = make(map[resource.Key]Item, len(shared)+1), true
		maps.Copy(r.shards[n], shared)
	}
	if after == (Item{}) {
		delete(r.shards[n], key)
	} else {
		r.shards[n][key] = after
	}
}

// Amend changes a resource's entry, if it has one.
func (r *Record) Amend(key resource.Key, change func(*plan.Entry)) {
	r.Update(key, func(item *Item) {
		if item.Entry != nil {
			item.Entry = item.Entry.Clone()
			change(item.Entry)
			item.Entry.Tidy()
		}
	})
}

// Len counts the items.
func (r *Record) Len() (n int) {
	for _, shard := range r.shards {
		n += len(shard)
	}
	return n
}

// All yields every item, in no order.
func (r *Record) All() iter.Seq2[resource.Key, Item] {
	return func(yield func(resource.Key, Item) bool) {
		for _, shard := range r.shards {
			for key, item := range shard {
				if !yield(key, item) {
					return
				}
			}
		}
	}
}

// Select returns the keys of the items that pass the test, in order.
func (r *Record) Select(test func(resource.Key, Item) bool) []resource.Key {
	var keys []resource.Key
	for key, item := range r.All() {
		if test(key, item) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, resource.Key.Compare)
	return keys
}

// Log adds an event to the history that the next save writes.
func (r *Record) Log(event Event) { r.events = append(r.events, event) }

// Tip is the commit that the record was read from or last saved as, or "" if there is none.
func (r *Record) Tip() string { return r.tip }

// Saved is the header as it is on the branch.
func (r *Record) Saved() Header { return r.saved }

// Unsaved reports whether the record has changed since it was read or saved.
func (r *Record) Unsaved() bool {
	return slices.Contains(r.dirty[:], true) || len(r.events) > 0 || !reflect.DeepEqual(r.Header, r.saved)
}
