package main

import "testing"

func TestGarbageIsFixedForSmallHeapsAndAQuarterOfLargeOnes(t *testing.T) {
	for live, want := range map[uint64]int{0: 600, 12 << 20: 200, 48 << 20: 50, 96 << 20: 25, 8 << 30: 25} {
		if got := garbagePercent(live); got != want {
			t.Errorf("with %d bytes live: %d%%, want %d%%", live, got, want)
		}
	}
}
