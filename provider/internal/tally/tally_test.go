package tally

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topicsync/provider"
	"topicsync/reconcile/impact"
	"topicsync/reconcile/resource"
)

func TestKeysMovedIsTheShareOfHashesWithAnotherRemainder(t *testing.T) {
	for before := 1; before <= 12; before++ {
		for after := before; after <= 24; after++ {
			moved := 0
			for hash := range before * after {
				if hash%before != hash%after {
					moved++
				}
			}
			got := KeysMoved(provider.Change{
				Set:    resource.Values{resource.Partitions: resource.Of(strconv.Itoa(after))},
				Before: resource.Live{Fields: resource.Fields{resource.Partitions: strconv.Itoa(before)}},
			})
			if want := float64(moved) / float64(before*after); got != want {
				t.Errorf("from %d to %d: got %v, want %v", before, after, got, want)
			}
		}
	}
}

func TestSum(t *testing.T) {
	losing := func(messages int64, groups ...impact.Group) *impact.Impact {
		return &impact.Impact{Messages: &messages, Bytes: new(10 * messages), Groups: groups}
	}
	byTopic := map[string]*impact.Impact{
		"a": losing(5, impact.Group{Name: "billing", Unread: 2}),
		"b": losing(0),
		"c": losing(9, impact.Group{Name: "audit", Unread: 9}, impact.Group{Name: "billing", Unread: 1, Active: true}),
	}
	want := losing(14, impact.Group{Name: "audit", Unread: 9}, impact.Group{Name: "billing", Unread: 3, Active: true})
	want.Topics = []impact.Topic{{Name: "c", Messages: 9}, {Name: "a", Messages: 5}}
	if diff := cmp.Diff(want, impact.Sum(byTopic)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	byTopic["d"], byTopic["e"], byTopic["f"] = Unknown("no leader"), Unknown("no leader"), &impact.Impact{Bytes: new(int64(7))}
	want.Topics = append([]impact.Topic{{Name: "f", Bytes: 7}}, want.Topics...)
	want.Messages, want.Bytes, want.Uncertain, want.Unknown = nil, nil, true, "no leader (for d, e)"
	if diff := cmp.Diff(want, impact.Sum(byTopic)); diff != "" {
		t.Errorf("with two topics unread (-want +got):\n%s", diff)
	}
}
