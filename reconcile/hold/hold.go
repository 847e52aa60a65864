// Package hold is the reasons for which writes wait: a pause, observing, a freeze, and another cluster going first.
package hold

import (
	"strconv"
	"time"

	"topicsync/reconcile/resource"
)

// Cause is why writes wait.
type Cause string

// The causes that hold for a whole cluster, or for names on it.
const (
	Paused    Cause = "pause"
	Observing Cause = "observe"
	Frozen    Cause = "freeze"
)

// Hold keeps topicsync from writing.
type Hold struct {
	Cause Cause `json:"cause"`
	// Pattern is the names that it holds, or "" for all.
	Pattern string `json:"pattern,omitempty"`
	Reason  string `json:"reason,omitempty"`
	By      string `json:"by,omitempty"`
	// Until is zero if it has no end of its own.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Covers reports whether it holds a resource.
func (h Hold) Covers(key resource.Key) bool { return h.Pattern == "" || key.Matches(h.Pattern) }

// Over reports whether it has come to its end.
func (h Hold) Over(now time.Time) bool { return !h.Until.IsZero() && !now.Before(h.Until) }

// String says why writes wait, and until when.
func (h Hold) String() string {
	until := Moment(h.Until)
	if h.Until.IsZero() {
		until = map[Cause]string{Paused: "topicsync resume", Frozen: "the freeze is taken out of the configuration", Observing: "its mode is manage"}[h.Cause]
	}
	text := map[Cause]string{Paused: "paused", Frozen: "frozen", Observing: "only observed"}[h.Cause] + " until " + until
	if h.Reason != "" {
		text += ": " + h.Reason
	}
	return text
}

// Moment spells a time as holds do.
func Moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Longest returns the hold on a resource that ends last.
func Longest(all []Hold, key resource.Key) (longest Hold, held bool) {
	for _, h := range all {
		if h.Covers(key) && (!held || !longest.Until.IsZero() && (h.Until.IsZero() || h.Until.After(longest.Until))) {
			longest, held = h, true
		}
	}
	return longest, held
}

// Length spells a time as the configuration does.
func Length(d time.Duration) string {
	if d == 0 {
		return "0s"
	}
	return (&resource.Field{Type: resource.Duration}).Human(resource.Of(strconv.FormatInt(d.Milliseconds(), 10)))
}
