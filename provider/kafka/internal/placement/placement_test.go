package placement

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func healthy(replicas ...int32) Partition {
	return Partition{Leader: replicas[0], Replicas: replicas, InSync: replicas}
}

func inRacks(racks ...string) []Broker {
	var brokers []Broker
	for i, rack := range racks {
		brokers = append(brokers, Broker{int32(i + 1), rack})
	}
	return brokers
}

func TestResize(t *testing.T) {
	for _, tc := range []struct {
		name      string
		racks     []string
		others    []Partition
		partition Partition
		want      []int32
	}{
		{"the emptiest broker gains", []string{"", "", ""}, []Partition{healthy(2)}, healthy(1), []int32{1, 3}},
		{"a new rack beats an emptier broker", []string{"a", "a", "b"}, []Partition{healthy(3)}, healthy(1), []int32{1, 3}},
		{"a rack is reused when none is left", []string{"a", "a", "b"}, nil, healthy(1), []int32{1, 3, 2}},
		{"the fullest broker loses", []string{"", "", ""}, []Partition{healthy(2)}, healthy(1, 2, 3), []int32{1, 3}},
		{"the preferred leader stays though fullest", []string{"", ""}, []Partition{healthy(2)}, healthy(2, 1), []int32{2}},
		{"a shared rack loses first", []string{"a", "a", "b"}, []Partition{healthy(3)}, healthy(1, 2, 3), []int32{1, 3}},
		{"a replica that is behind goes first", []string{"a", "a", "b"}, nil, Partition{1, []int32{1, 2, 3}, []int32{1, 2}}, []int32{1, 2}},
		{"the only full copy beats the preferred leader", []string{"", ""}, nil, Partition{2, []int32{1, 2}, []int32{2}}, []int32{2}},
		{"a stopped broker goes before a slow one", []string{"", ""}, nil, Partition{1, []int32{1, 2, 9}, []int32{1}}, []int32{1, 2}},
		{"the right count is left alone", []string{"a", "a", "b"}, nil, healthy(2, 1), []int32{2, 1}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := New(inRacks(tc.racks...), append(tc.others, tc.partition)).Resize([]Partition{tc.partition}, len(tc.want))
			if !slices.Equal(got[0], tc.want) {
				t.Errorf("got %v, want %v", got[0], tc.want)
			}
		})
	}
}

func TestOneTopicComesOutEvenWhateverItsOrder(t *testing.T) {
	for order := range 8 {
		topic := []Partition{healthy(1, 2, 3), healthy(2, 1, 3), healthy(3, 1, 2)}
		for i := range topic {
			if order>>i&1 == 1 {
				slices.Reverse(topic[i].Replicas[1:])
			}
		}
		for i, replicas := range New(inRacks("a", "b", "c"), topic).Resize(topic, 2) {
			topic[i] = healthy(replicas...)
		}
		if got := count(topic); !maps.Equal(got, tally{1: 2, 2: 2, 3: 2}) {
			t.Errorf("order %d leaves the brokers with %v", order, got)
		}
	}
}

func TestABatchOfTopicsComesOutBalanced(t *testing.T) {
	var cluster []Partition
	for i := range int32(60) {
		cluster = append(cluster, healthy(i%6+1))
	}
	for _, factor := range []int{3, 2} {
		placer := New(inRacks("a", "b", "c", "a", "b", "c"), cluster)
		for i := range cluster {
			cluster[i] = healthy(placer.Resize(cluster[i:i+1], factor)[0]...)
		}
		loads := slices.Sorted(maps.Values(count(cluster)))
		if loads[len(loads)-1]-loads[0] > 2 {
			t.Errorf("at factor %d the brokers hold %v", factor, loads)
		}
	}
}

func TestAnyResizeMovesTheLeastAndSpreadsOverRacks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		racks := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 7).Draw(t, "racks")
		size := rapid.IntRange(1, len(racks))
		placer := New(inRacks(racks...), nil)
		before := rapid.Permutation(placer.brokers).Draw(t, "order")[:size.Draw(t, "from")]
		factor := size.Draw(t, "to")
		after := placer.Resize([]Partition{healthy(before...)}, factor)[0]

		spread := func(ids []int32) int {
			seen := map[string]bool{}
			for _, id := range ids {
				seen[racks[id-1]] = true
			}
			return len(seen)
		}
		kept := slices.DeleteFunc(slices.Clone(after), func(id int32) bool { return !slices.Contains(before, id) })
		distinct := slices.Compact(slices.Sorted(slices.Values(after)))
		widest := min(factor, spread(placer.brokers), spread(before)+max(factor-len(before), 0))
		got := fmt.Sprint(len(after), len(distinct), len(kept), after[0], spread(after))
		if want := fmt.Sprint(factor, factor, min(factor, len(before)), before[0], widest); got != want {
			t.Fatalf("%v became %v: replicas, distinct, kept, leader and racks are %s, want %s", before, after, got, want)
		}
	})
}
