package raftstore

import "slices"

// journalKeys is the least number of changes that a journal remembers, and longJournalKeys the least
// under [Shard.KeepJournal].
const journalKeys, longJournalKeys = 512, 1 << 17

// A journal lists the keys of the records that a replica has changed lately, so that whoever keeps
// decoded records need not read them all again. It is only in memory. A copy never changes.
type journal struct {
	keys []string
	end  RecordsMark
}

// A RecordsMark is a place in the changes to one replica's records. The zero mark is before all that
// are remembered.
type RecordsMark struct {
	origin uint64 // tells apart the times that the replica's files were opened
	count  int
}

func (j *journal) add(key string, long bool) {
	keep := journalKeys
	if long {
		keep = longJournalKeys
	}
	if len(j.keys) >= 2*keep {
		j.keys = slices.Clone(j.keys[len(j.keys)-keep:])
	}
	j.keys = append(j.keys, key)
	j.end.count++
}

// forget notes that any record may have changed.
func (j *journal) forget() { j.keys, j.end = nil, RecordsMark{origin: randomID()} }

// KeepJournal makes [View.RecordsChangedSince] reach much further back, until release is called.
func (s *Shard) KeepJournal() (release func()) {
	s.machine.longJournals.Add(1)
	return func() { s.machine.longJournals.Add(-1) }
}

// RecordsMark returns the view's place in the changes to the records.
func (v *View) RecordsMark() RecordsMark { return v.journal.end }

// RecordsChangedSince returns the keys of the records that were set or deleted after an earlier view,
// perhaps with repeats. It reports false if they are no longer known.
func (v *View) RecordsChangedSince(mark RecordsMark) (keys []string, known bool) {
	keys, count := v.journal.keys, v.journal.end.count-mark.count
	if mark.origin != v.journal.end.origin || count > len(keys) {
		return nil, false
	}
	return slices.Clip(keys[len(keys)-count:]), true
}
