package record

import (
	"slices"

	"topicsync/reconcile/hold"
	"topicsync/reconcile/plan"
	"topicsync/reconcile/resource"
)

// The events of a pause. Each is of a Cluster or of some Names, in place of a resource.
const (
	paused  plan.Happening = "pause"
	resumed plan.Happening = "resume"
)

// Pause adds a pause, in place of any of the same pattern.
func (r *Record) Pause(cluster string, h hold.Hold) {
	r.Pauses = append(slices.DeleteFunc(slices.Clone(r.Pauses), func(old hold.Hold) bool { return old.Pattern == h.Pattern }), h)
	r.logPause(cluster, h, paused, h.By, h.String())
}

// Resume ends the chosen pauses, and returns them.
func (r *Record) Resume(cluster, by string, chosen func(hold.Hold) bool) (ended []hold.Hold) {
	var left []hold.Hold
	for _, h := range r.Pauses {
		if chosen(h) {
			ended = append(ended, h)
			r.logPause(cluster, h, resumed, by, "it was paused for: "+h.Reason)
		} else {
			left = append(left, h)
		}
	}
	r.Pauses = left
	return ended
}

func (r *Record) logPause(cluster string, h hold.Hold, what plan.Happening, by, reason string) {
	key := resource.Key{Kind: "Cluster", Name: cluster}
	if h.Pattern != "" {
		key = resource.Key{Kind: "Names", Name: h.Pattern}
	}
	r.Log(Event{Key: key, Event: plan.Event{What: what}, By: by, Reason: reason})
}
