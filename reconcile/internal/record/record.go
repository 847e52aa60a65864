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

	"topicsync/reconcile/hold"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// Header is what the record says of the cluster as a whole.
type Header struct {
	Version   int    `json:"version"`
	ClusterID string `json:"clusterId,omitempty"`
	// Endpoints holds the ID of each of the cluster's other endpoints, by name.
	Endpoints map[string]string `json:"endpoints,omitempty"`
	// Commit is the definitions' commit when the record last changed, at Changed.
	Commit    string    `json:"commit,omitempty"`
	Changed   time.Time `json:"changed,omitzero"`
	Lease     *Lease    `json:"lease,omitempty"`
	Discovery *Review   `json:"discovery,omitempty"`
	// TeamDiscoveries holds the discovery of each team's names, beside that of the rest. Replace it; do not change it.
	TeamDiscoveries map[string]*Review `json:"teamDiscoveries,omitempty"`
	Pauses          []hold.Hold        `json:"pauses,omitempty"`
}

// IDOf returns the ID of an endpoint. The brokers are the one with no name.
func (h *Header) IDOf(endpoint string) string {
	if endpoint == "" {
		return h.ClusterID
	}
	return h.Endpoints[endpoint]
}

// SetID sets what IDOf returns.
func (h *Header) SetID(endpoint, id string) {
	if endpoint == "" {
		h.ClusterID = id
	} else if h.Endpoints[endpoint] != id {
		ids := map[string]string{} // the old map is shared with the saved header
		maps.Copy(ids, h.Endpoints)
		h.Endpoints, ids[endpoint] = ids, id
	}
}

// DiscoveryOf returns a team's discovery, or for "" that of the names which no team owns.
func (h *Header) DiscoveryOf(team string) *Review {
	if team == "" {
		return h.Discovery
	}
	return h.TeamDiscoveries[team]
}

// SetDiscovery sets what DiscoveryOf returns.
func (h *Header) SetDiscovery(team string, r *Review) {
	if team == "" {
		h.Discovery = r
		return
	}
	all := map[string]*Review{}
	maps.Copy(all, h.TeamDiscoveries)
	if all[team] = r; r == nil {
		delete(all, team)
	}
	if h.TeamDiscoveries = all; len(all) == 0 {
		h.TeamDiscoveries = nil
	}
}

// Discoveries returns them all, in the order of their teams.
func (h *Header) Discoveries() (teams []string, reviews []*Review) {
	for _, team := range append([]string{""}, slices.Sorted(maps.Keys(h.TeamDiscoveries))...) {
		if r := h.DiscoveryOf(team); r != nil {
			teams, reviews = append(teams, team), append(reviews, r)
		}
	}
	return teams, reviews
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

// inReview reports whether the item has anything that reviews care about.
func (i Item) inReview() bool {
	e := i.Entry
	return i.Proposal != nil || i.Reverted != nil || i.Found != nil || e != nil && len(e.Drift)+len(e.Undone)+len(e.Offered)+len(e.Merged) > 0
}

// Found is an undefined resource that discovery has noticed.
type Found struct {
	Since time.Time `json:"since"`
	// Shown is a digest of the definition that the discovery shows for it.
	Shown string `json:"shown,omitempty"`
	// Team names the team whose discovery that is, if any.
	Team string `json:"team,omitempty"`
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
	// Shared stands for the hand change, if each resource that has it holds a copy of this review.
	Shared string `json:"shared,omitempty"`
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
	plan.Event
	File string `json:"file,omitempty"`
	// The definition changed in a commit after After, up to and including Commit.
	Commit   string `json:"commit,omitempty"`
	After    string `json:"after,omitempty"`
	Review   string `json:"review,omitempty"`
	Reviewer string `json:"reviewer,omitempty"`
	// By says who or what caused it, and Source is the commit that did, if one did. Older events have neither.
	By     string `json:"by,omitempty"`
	Source string `json:"source,omitempty"`
	// Reason is a pause's.
	Reason string `json:"reason,omitempty"`
}

// shardCount spreads the items over files, so that a small change rewrites
// little. It is part of the format.
const shardCount = 64

// Record is one cluster's record as a pass sees and changes it.
type Record struct {
	Header
	Remembered
	// Damage names the files that could not be read. What they held counts as lost.
	Damage []string

	tip             string
	saved           Header
	savedRemembered Remembered
	shards          [shardCount]shard
	events          []Event
	// originals holds, by path, each file of one object that has unknown keys.
	originals map[string]*original
}

// shard is the items of one file.
type shard struct {
	items map[resource.Key]Item
	// dirty says that it differs from its file. Until then, items is shared with the store's copy.
	dirty bool
	// inReview counts such items, so that most shards need no search for them.
	inReview int
	// originals and others are what a later release wrote: lines with unknown keys, and of unknown kinds.
	originals map[resource.Key]*original
	others    []otherLine
}

func (s *shard) put(key resource.Key, item Item) {
	if s.items[key].inReview() {
		s.inReview--
	}
	if item.inReview() {
		s.inReview++
	}
	if item == (Item{}) {
		delete(s.items, key)
	} else {
		s.items[key] = item
	}
}

func shardOf(key resource.Key) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(key.Name)) // a hash never fails to write
	return int(h.Sum32() % shardCount)
}

// Get returns a resource's item, which is zero if the record has none.
func (r *Record) Get(key resource.Key) Item { return r.shards[shardOf(key)].items[key] }

// Update changes a resource's item. An item left zero is removed.
func (r *Record) Update(key resource.Key, change func(*Item)) {
	s := &r.shards[shardOf(key)]
	before := s.items[key]
	after := before
	change(&after)
	if after == before || reflect.DeepEqual(after, before) {
		return
	}
	if !s.dirty {
		shared := s.items
		s.items, s.dirty = make(map[resource.Key]Item, len(shared)+1), true
		maps.Copy(s.items, shared)
	}
	s.put(key, after)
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
	for _, s := range r.shards {
		n += len(s.items)
	}
	return n
}

// Items yields some of a record's items, in no order.
type Items iter.Seq2[resource.Key, Item]

// All yields every item.
func (r *Record) All() Items {
	return func(yield func(resource.Key, Item) bool) {
		for _, s := range r.shards {
			for key, item := range s.items {
				if !yield(key, item) {
					return
				}
			}
		}
	}
}

// InReview yields the few items that have a review, a finding, or values that a review shows or may come to.
func (r *Record) InReview() Items {
	return func(yield func(resource.Key, Item) bool) {
		for _, s := range r.shards {
			if s.inReview == 0 {
				continue
			}
			for key, item := range s.items {
				if item.inReview() && !yield(key, item) {
					return
				}
			}
		}
	}
}

// Select returns the keys of those that pass the test, in order.
func (items Items) Select(test func(resource.Key, Item) bool) []resource.Key {
	var keys []resource.Key
	for key, item := range items {
		if test(key, item) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, resource.Key.Compare)
	return keys
}

// Log adds an event to the history that the next save writes.
func (r *Record) Log(event Event) { r.events = append(r.events, event) }

// Logged returns the events that the next save writes, which the caller may fill in.
func (r *Record) Logged() []Event { return r.events }

// Tip is the commit that the record was read from or last saved as, or "" if there is none.
func (r *Record) Tip() string { return r.tip }

// Saved is the header as it is on the branch.
func (r *Record) Saved() Header { return r.saved }

// Unsaved reports whether the record has changed since it was read or saved.
func (r *Record) Unsaved() bool {
	return slices.ContainsFunc(r.shards[:], func(s shard) bool { return s.dirty }) || len(r.events) > 0 ||
		!reflect.DeepEqual(r.Header, r.saved) || r.rememberedChanged()
}
