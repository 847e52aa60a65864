package resource

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// The rules for Field.Discards. Each answers yes when a value is not known.
//
// A field has one if a change to it can make the broker itself drop what it already holds. One that
// only leaves less to spare when a machine fails, such as min.insync.replicas or flush.ms, has none.

// vendorGuards holds the rules for unlisted settings that their names do not give away.
var vendorGuards = map[string]func(from, to Value) bool{
	"confluent.tier.cleaner.enable": turnsOn,
	"confluent.tier.enable":         turnsOff,
	"confluent.tier.feature":        turnsOff,
	"redpanda.iceberg.delete":       turnsOn,
	"redpanda.remote.allowgaps":     turnsOn,
	"redpanda.storage.mode":         leavesObjectStorage,
}

// lowersLimit is for limits in which a negative number means no limit.
func lowersLimit(from, to Value) bool {
	before, knownBefore := limit(from)
	after, knownAfter := limit(to)
	if knownAfter && after == math.MaxInt64 {
		return false
	}
	return !knownBefore || !knownAfter || after < before
}

func limit(v Value) (int64, bool) {
	n, err := strconv.ParseInt(v.Text, 10, 64)
	if n < 0 {
		n = math.MaxInt64
	}
	return n, err == nil
}

func addsMember(from, to Value) bool {
	before := Members(from.Text)
	return !to.IsSet || slices.ContainsFunc(Members(to.Text), func(member string) bool {
		return !slices.Contains(before, member)
	})
}

func turnsOff(from, to Value) bool {
	return !strings.EqualFold(from.Text, "false") && !strings.EqualFold(to.Text, "true")
}

var turnsOn = becomes("true")

// leavesObjectStorage counts Redpanda's mode "unset" as either, since other settings then decide.
func leavesObjectStorage(from, to Value) bool {
	return from.Text != "local" && (to.Text == "local" || to.Text == "unset" || !to.IsSet)
}

// lowersExpiry is for times after which data goes, in which 0 means never.
func lowersExpiry(from, to Value) bool {
	unlimited := func(v Value) Value {
		if v.Text == "0" {
			return Of("-1")
		}
		return v
	}
	return lowersLimit(unlimited(from), unlimited(to))
}

func dropsMember(from, to Value) bool { return addsMember(to, from) }

func becomes(harmful string) func(from, to Value) bool {
	return func(from, to Value) bool {
		return !strings.EqualFold(from.Text, harmful) && (strings.EqualFold(to.Text, harmful) || !to.IsSet)
	}
}
