package raftstore

import (
	"fmt"
	"testing"

	"github.com/cespare/xxhash/v2"
)

func TestAKeyFilterHoldsAllItsKeysAndFewOthers(t *testing.T) {
	const keys = 100_000
	var filter keyFilter
	for n := range keys {
		filter.add(fmt.Append(nil, "present/", n))
	}
	mistaken := 0
	for n := range keys {
		if !filter.mayHold(xxhash.Sum64String(fmt.Sprint("present/", n))) {
			t.Fatalf("key %d is missing", n)
		}
		if filter.mayHold(xxhash.Sum64String(fmt.Sprint("absent/", n))) {
			mistaken++
		}
	}
	if mistaken > keys/20 {
		t.Errorf("%d of %d absent keys pass", mistaken, keys)
	}
}
