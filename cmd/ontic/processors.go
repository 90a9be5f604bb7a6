package main

import (
	"os"
	"runtime"
)

// addSpareProcessor gives Go one more processor than there are cores. Slow requests can then use every
// core, and yet a goroutine that wakes finds a thread at once, which the kernel runs ahead of the busy
// ones. A second spare would cost writes a twentieth of their rate. Under a cgroup's CPU limit, using more
// than that would get the whole process throttled.
func addSpareProcessor() {
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) == runtime.NumCPU() {
		runtime.GOMAXPROCS(runtime.NumCPU() + 1)
	}
}
