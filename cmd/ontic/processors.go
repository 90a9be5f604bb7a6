package main

import (
	"os"
	"runtime"
)

// spareProcessors is one for Raft and short requests, and one for a checkpoint, a merge or the collector.
const spareProcessors = 2

// addSpareProcessors gives Go more processors than there are cores. Slow requests can then use every
// core, and yet a goroutine that wakes finds a thread at once, which the kernel runs ahead of the busy
// ones. Under a cgroup's CPU limit, using more than that would get the whole process throttled.
func addSpareProcessors() {
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) == runtime.NumCPU() {
		runtime.GOMAXPROCS(runtime.NumCPU() + spareProcessors)
	}
}
