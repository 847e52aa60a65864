// Package tally holds the arithmetic of an impact that is the same on every broker.
package tally

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"topicsync/provider"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

// mostNamed is how many names, or reasons, a clause gives.
const mostNamed = 3

// Nothing returns the impact of a change that can discard data, and would discard none.
func Nothing() *impact.Impact { return &impact.Impact{Messages: new(int64), Bytes: new(int64)} }

// Unknown returns the impact of a change that can discard data, when nothing could be read.
func Unknown(why string) *impact.Impact { return &impact.Impact{Unknown: why, Uncertain: true} }

// Loses reports whether something may be discarded. So it may if nothing is known.
func Loses(i *impact.Impact) bool { return i.Messages == nil || *i.Messages > 0 }

// Add takes in what another partition or topic would lose. A sum with an unknown part is unknown.
func Add(total, part *impact.Impact) {
	total.Messages, total.Bytes = plus(total.Messages, part.Messages), plus(total.Bytes, part.Bytes)
	total.LastWrite = Later(total.LastWrite, part.LastWrite)
	total.Uncertain = total.Uncertain || part.Uncertain
	total.PartitionsStopped += part.PartitionsStopped
	for _, g := range part.Groups {
		i, found := slices.BinarySearchFunc(total.Groups, g.Name, func(g impact.Group, name string) int { return strings.Compare(g.Name, name) })
		if !found {
			total.Groups = slices.Insert(total.Groups, i, impact.Group{Name: g.Name})
		}
		total.Groups[i].Unread += g.Unread
		total.Groups[i].Active = total.Groups[i].Active || g.Active
	}
}

func plus(a, b *int64) *int64 {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}

// Sum returns the impact of a default, from that on each topic which inherits it.
func Sum(byTopic map[string]*impact.Impact) *impact.Impact {
	total, doubted := Nothing(), map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(byTopic)) {
		part := byTopic[name]
		Add(total, part)
		if part.Unknown != "" {
			doubted[part.Unknown] = append(doubted[part.Unknown], name)
		}
		if part.Messages != nil && *part.Messages > 0 {
			total.Topics = append(total.Topics, impact.Topic{Name: name, Messages: *part.Messages})
		} else if part.Messages == nil && part.Bytes != nil && *part.Bytes > 0 {
			total.Topics = append(total.Topics, impact.Topic{Name: name, Bytes: *part.Bytes})
		}
	}
	// Those that are not counted come first, since the usual reason is their size.
	slices.SortStableFunc(total.Topics, func(a, b impact.Topic) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Messages, a.Messages))
	})
	reasons := slices.Sorted(maps.Keys(doubted))
	for _, reason := range reasons[:min(len(reasons), mostNamed)] {
		Doubt(&total.Unknown, fmt.Sprintf("%s (for %s)", reason, Few(doubted[reason])))
	}
	if len(reasons) > mostNamed {
		Doubt(&total.Unknown, "more topics cannot be read")
	}
	return total
}

// Doubt adds a clause to what is unknown, once.
func Doubt(unknown *string, clause string) {
	switch {
	case strings.Contains(*unknown, clause):
	case *unknown == "":
		*unknown = clause
	default:
		*unknown += "; " + clause
	}
}

// Few lists the first names, and counts the rest.
func Few(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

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
