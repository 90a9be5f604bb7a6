package raftstore

import (
	"slices"
	"strconv"
	"testing"
)

func TestAJournalListsEveryChangeOrSaysThatItCannot(t *testing.T) {
	var j journal
	j.forget()
	var keys []string
	views := []*View{{journal: j}}
	for i := range 5 * journalKeys {
		keys = append(keys, strconv.Itoa(i))
		j.add(keys[i], false)
		views = append(views, &View{journal: j})
	}
	for to := 0; to < len(views); to += 61 {
		for from := range to + 1 {
			changed, known := views[to].RecordsChangedSince(views[from].RecordsMark())
			if known && !slices.Equal(changed, keys[from:to]) || !known && to-from <= journalKeys {
				t.Fatalf("from %d to %d: %d keys, known: %v", from, to, len(changed), known)
			}
		}
	}
	j.forget()
	if _, known := (&View{journal: j}).RecordsChangedSince(views[0].RecordsMark()); known {
		t.Error("the changes are known across a snapshot")
	}
}
