package main

import "testing"

func TestGarbageIsFixedForSmallHeapsAndAShareOfLargeOnes(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 8 << 20: 200, 64 << 20: 25, 128 << 20: 15, 8 << 30: 15} {
		if got := garbagePercent(live); got != want {
			t.Errorf("with %d bytes live: %d%%, want %d%%", live, got, want)
		}
	}
}
