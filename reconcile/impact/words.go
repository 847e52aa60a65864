package impact

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// mostNamed is how many groups or topics a sentence names.
const mostNamed = 3

// Loss words what the change can discard, starting with its verb, or returns "". quote is given every name.
func (i *Impact) Loss(quote func(string) string) string {
	var clauses []string
	switch {
	case i.harmless():
		clauses = []string{"discards nothing today"}
	case i.Messages != nil || i.Bytes != nil:
		clauses = []string{"discards " + i.Amount() + i.worstTopics(quote)}
	case i.Unknown != "" && len(i.Groups)+len(i.Topics) == 0:
		return "has an impact that is not known: " + quote(i.Unknown)
	case i.Unknown != "":
		clauses = []string{"discards " + i.Amount() + i.worstTopics(quote)}
	default:
		return ""
	}
	groups := slices.SortedStableFunc(slices.Values(i.Groups), func(a, b Group) int { return cmp.Compare(b.Unread, a.Unread) })
	for _, g := range groups[:min(len(groups), mostNamed)] {
		clauses = append(clauses, g.describe(quote, i.Messages != nil))
	}
	if more := len(groups) - mostNamed; more > 0 {
		clauses = append(clauses, "it affects "+count(int64(more), "more group"))
	}
	if !i.harmless() && !i.Uncertain && len(i.Behind()) == 0 {
		clauses = append(clauses, "no known reader is behind")
	}
	if i.Unknown != "" && !i.harmless() {
		clauses = append(clauses, quote(i.Unknown))
	}
	return strings.Join(clauses, "; ")
}

// Amount words how much can be discarded.
func (i *Impact) Amount() string {
	switch {
	case i.Messages == nil && i.Bytes == nil:
		return "an unknown number of messages"
	case i.Messages == nil:
		return "up to " + Size(*i.Bytes)
	case i.Bytes == nil:
		return "up to " + count(*i.Messages, "message")
	}
	return fmt.Sprintf("up to %s (%s)", count(*i.Messages, "message"), Size(*i.Bytes))
}

func (i *Impact) worstTopics(quote func(string) string) string {
	var worst []string
	for _, t := range i.Topics[:min(len(i.Topics), mostNamed)] {
		amount := humanize.Comma(t.Messages)
		if t.Bytes > 0 {
			amount = Size(t.Bytes)
		}
		worst = append(worst, fmt.Sprintf("%s (%s)", quote(t.Name), amount))
	}
	if len(worst) == 0 {
		return ""
	}
	return " in " + count(int64(len(i.Topics)), "topic") + ", most in " + strings.Join(worst, ", ")
}

func (g Group) describe(quote func(string) string, counted bool) string {
	switch state := map[bool]string{true: "active", false: "not active"}[g.Active]; {
	case g.Unread == 0:
		return "group " + quote(g.Name) + " is reading it"
	case counted:
		return fmt.Sprintf("group %s has not read %s of them (%s)", quote(g.Name), humanize.Comma(g.Unread), state)
	default:
		return fmt.Sprintf("group %s has not read all of it (%s)", quote(g.Name), state)
	}
}

// Consequences words what else follows from the change.
func (i *Impact) Consequences() (sentences []string) {
	if i.KeysMoved > 0 {
		effect := "so order is not kept across the change"
		if i.Compacted {
			effect = "and since the topic is compacted, their old values stay behind for good"
		}
		sentences = append(sentences, fmt.Sprintf("about %.0f%% of keys move to another partition, %s", 100*i.KeysMoved, effect))
	}
	if i.BytesToCopy != nil {
		sentences = append(sentences, "copies about "+Size(*i.BytesToCopy)+" between brokers")
	}
	if i.PartitionsStopped > 0 {
		sentences = append(sentences, "stops producers that ask for acks=all now, on "+count(int64(i.PartitionsStopped), "partition")+" with too few in-sync replicas")
	}
	return sentences
}

// Rounded returns a copy whose counts are rounded up to two digits, and so are still upper bounds.
func (i *Impact) Rounded() *Impact {
	r := *i
	r.Groups, r.Topics = slices.Clone(i.Groups), slices.Clone(i.Topics)
	if i.Messages != nil {
		r.Messages = new(roundUp(*i.Messages))
	}
	for n, g := range r.Groups {
		r.Groups[n].Unread = roundUp(g.Unread)
	}
	for n, t := range r.Topics {
		r.Topics[n].Messages = roundUp(t.Messages)
	}
	return &r
}

// Size words a number of bytes, rounded up to two digits.
func Size(bytes int64) string {
	return strings.Replace(humanize.Bytes(uint64(max(0, roundUp(bytes)))), ".0 ", " ", 1) //nolint:gosec // it is not negative
}

func roundUp(n int64) int64 {
	unit := int64(math.Pow10(max(0, len(fmt.Sprint(n))-2)))
	return (n + unit - 1) / unit * unit
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
