package rafttest

import (
	"sync"
	"sync/atomic"
	"testing"
)

// CommitConcurrently has some clients make a benchmark's writes, and reports their rate. The writes
// are numbered from serial, so that no number repeats in a later run on the same data.
func CommitConcurrently(b *testing.B, clients int, serial *atomic.Int64, write func(n int64) error) {
	b.ReportAllocs()
	end := serial.Load() + int64(b.N)
	var group sync.WaitGroup
	for range clients {
		group.Go(func() {
			for n := serial.Add(1); n <= end; n = serial.Add(1) {
				if err := write(n); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "commits/s")
}
