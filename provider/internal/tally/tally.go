// Package tally holds the arithmetic of an impact that is the same on every broker.
package tally

import (
	"cmp"
	"strconv"

	"topicsync/provider"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// Unknown returns the impact of a change that can discard data, when nothing could be read.
func Unknown(why string) *impact.Impact { return &impact.Impact{Unknown: why, Uncertain: true} }

// Loses reports whether something may be discarded. So it may if nothing is known.
func Loses(i *impact.Impact) bool { return i.Messages == nil || *i.Messages > 0 }

// After returns the value in effect once the change is made, unset if that is not known.
func After(c provider.Change, field string) resource.Value {
	if value, changes := c.Set[field]; changes {
		return cmp.Or(value, c.Before.Inherited.Get(field))
	}
	return c.Before.InEffect(field)
}

// Number reads a value, and takes one that is not known for 0, which as a limit is the worst.
func Number(v resource.Value) int64 {
	n, _ := strconv.ParseInt(v.Text, 10, 64)
	return n
}

// KeysMoved returns the share of keys whose hash leaves another remainder once partitions are added.
func KeysMoved(c provider.Change) float64 {
	before, after := Number(c.Before.Fields.Get(resource.Partitions)), Number(c.Set[resource.Partitions])
	if before <= 0 || after <= before {
		return 0
	}
	divisor := before
	for rest := after; rest != 0; {
		divisor, rest = rest, divisor%rest
	}
	return float64(after-divisor) / float64(after)
}
