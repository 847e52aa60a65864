package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go collects once the heap has doubled. That is needlessly often while a short
// command starts, and too late when a large commit is applied.
const (
	leastGarbage        = 16 << 20
	leastGarbagePercent = 15
	// smallestHeap is the size to which Go applies the percentage while the heap is smaller.
	smallestHeap = 4 << 20
)

// paceCollector sets how much garbage may pile up, now and after each collection, unless GOGC does.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(garbagePercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func garbagePercent(live uint64) int {
	return max(int(100*leastGarbage/max(live, smallestHeap)), leastGarbagePercent)
}
