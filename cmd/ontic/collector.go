package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The data is mapped, so the heap is mostly tiny, and Go's default of collecting whenever it has
// doubled would collect after every few requests. During a huge load the same default would double
// gigabytes that hold no pointers and cost next to nothing to collect.
const (
	leastHeapGrowth = 128 << 20
	mostHeapGrowth  = 512 << 20
	leastGCPercent  = 10
	// Go keeps the heap goal above this much, times the percentage.
	smallestHeap = 4 << 20
)

// paceCollector bounds how far the heap grows between collections, unless GOGC is set.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// An unreachable object's cleanup runs after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func gcPercent(live uint64) int {
	growth := min(max(live, leastHeapGrowth), mostHeapGrowth)
	return max(int(100*growth/max(live, smallestHeap)), leastGCPercent)
}
