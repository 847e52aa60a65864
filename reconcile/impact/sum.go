package impact

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Nothing returns the impact of a change that can discard data, and would discard none.
func Nothing() *Impact { return &Impact{Messages: new(int64), Bytes: new(int64)} }

// Add takes in what another partition or topic would lose. A sum with an unknown part is unknown.
func Add(total, part *Impact) {
	total.Messages, total.Bytes = plus(total.Messages, part.Messages), plus(total.Bytes, part.Bytes)
	total.LastWrite = Later(total.LastWrite, part.LastWrite)
	total.Uncertain = total.Uncertain || part.Uncertain
	total.PartitionsStopped += part.PartitionsStopped
	for _, g := range part.Groups {
		i, found := slices.BinarySearchFunc(total.Groups, g.Name, func(g Group, name string) int { return strings.Compare(g.Name, name) })
		if !found {
			total.Groups = slices.Insert(total.Groups, i, Group{Name: g.Name})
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

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Sum returns the impact of a default, from that on each topic which inherits it.
func Sum(byTopic map[string]*Impact) *Impact {
	total, doubted := Nothing(), map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(byTopic)) {
		part := byTopic[name]
		Add(total, part)
		if part.Unknown != "" {
			doubted[part.Unknown] = append(doubted[part.Unknown], name)
		}
		if part.Messages != nil && *part.Messages > 0 {
			total.Topics = append(total.Topics, Topic{Name: name, Messages: *part.Messages})
		} else if part.Messages == nil && part.Bytes != nil && *part.Bytes > 0 {
			total.Topics = append(total.Topics, Topic{Name: name, Bytes: *part.Bytes})
		}
	}
	// Those that are not counted come first, since the usual reason is their size.
	slices.SortStableFunc(total.Topics, func(a, b Topic) int {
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
