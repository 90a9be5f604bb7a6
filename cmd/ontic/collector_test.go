package main

import "testing"

func TestGCPercent(t *testing.T) {
	for live, want := range map[uint64]int{0: 3200, 16 << 20: 800, 200 << 20: 100, 2 << 30: 25, 40 << 30: 10} {
		if got := gcPercent(live); got != want {
			t.Errorf("with %d bytes live: %d%%, want %d%%", live, got, want)
		}
	}
}
