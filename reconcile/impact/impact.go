// Package impact is what a change puts at stake, as a broker reports it and as people read it.
package impact

import (
	"slices"
	"time"
)

// Impact is what one resource's change would cost, as of one moment. Every count is an
// upper bound. One that could not be read, or that the change has no bearing on, is nil.
type Impact struct {
	AsOf time.Time `json:"asOf"`

	// What it can discard.

	Messages *int64 `json:"messages,omitempty"`
	// Bytes counts one copy of them.
	Bytes     *int64    `json:"bytes,omitempty"`
	LastWrite time.Time `json:"lastWrite,omitzero"`
	// Groups holds the readers that have not read all of them and, for a deletion, those that are active.
	Groups []Group `json:"groups,omitempty"`
	// Uncertain says that unread messages may be lost beyond what Groups shows.
	Uncertain bool `json:"-"`
	// Topics holds, for a default, each topic that inherits it and would lose something, the worst first.
	Topics []Topic `json:"topics,omitempty"`

	// What else follows.

	// KeysMoved is the share of keys that go to another partition from then on.
	KeysMoved float64 `json:"keysMoved,omitempty"`
	// Compacted says that a key which moves leaves its old value behind for good.
	Compacted   bool   `json:"compacted,omitempty"`
	BytesToCopy *int64 `json:"bytesToCopy,omitempty"`
	// PartitionsStopped counts those that would have too few in-sync replicas to take a write.
	PartitionsStopped int `json:"partitionsStopped,omitempty"`

	// Unknown says what could not be read, and why, as a clause.
	Unknown string `json:"unknown,omitempty"`
}

// Group is a consumer group or a subscription.
type Group struct {
	Name   string `json:"name"`
	Unread int64  `json:"unread"`
	Active bool   `json:"active"`
}

// Topic is one topic's part in the impact of a default.
type Topic struct {
	Name     string `json:"name"`
	Messages int64  `json:"messages,omitempty"`
	// Bytes stands in for Messages where they cannot be counted.
	Bytes int64 `json:"bytes,omitempty"`
}

// Use is how much one topic is used.
type Use struct {
	// LastWrite is zero if it is not known. No write has come after IdleSince, which is zero if nothing shows that.
	LastWrite, IdleSince time.Time
	// NeverWritten says that it has had no message since it was created.
	NeverWritten    bool
	Messages, Bytes *int64
	// Groups holds every reader that is known.
	Groups []Group
	// Unknown says, as a clause, why its writes or its readers cannot be seen. It is then not to be called unused.
	Unknown string
}

// Behind returns the names of the groups that would lose messages, in order.
func (i *Impact) Behind() (names []string) {
	for _, g := range i.Groups {
		if g.Unread > 0 {
			names = append(names, g.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Verdict sums up what becomes of the topic's readers. It changes far less often than the figures do.
type Verdict int

// The verdicts.
const (
	// Harmless is a cut that discards nothing today.
	Harmless Verdict = iota
	AllRead
	NotKnown
	Unread
)

// Verdict is for a change that can discard data.
func (i *Impact) Verdict() Verdict {
	switch {
	case i.harmless():
		return Harmless
	case len(i.Behind()) > 0:
		return Unread
	case i.Uncertain:
		return NotKnown
	}
	return AllRead
}

func (i *Impact) harmless() bool {
	return i.Messages != nil && *i.Messages == 0 || i.Messages == nil && i.Bytes != nil && *i.Bytes == 0
}
