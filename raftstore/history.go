package raftstore

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/sized"
)

// The record of a commit is kept from the oldest readable commit on. Its change is kept only after
// the oldest, as reading an earlier state means undoing the changes since.
const (
	commitKeys = "\x00c"
	patchKeys  = "\x00p"
	loadKeys   = "\x00l"
)

// A Commit describes one change to a shard's graph. Number 0 is the empty graph.
type Commit struct {
	Number uint64 `json:"number"`
	// Nonce tells apart commits that different leaders gave the same number.
	Nonce   uint64    `json:"nonce"`
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Added   int       `json:"added"`
	Removed int       `json:"removed"`
	// TotalBytes is the space that the history of all commits up to this one would take.
	TotalBytes uint64 `json:"totalBytes"`
}

func (c *Commit) append(dst []byte) []byte {
	dst = appendNumbers(dst, c.Number, c.Nonce, uint64(c.Time.UnixMicro()), uint64(c.Added), uint64(c.Removed), c.TotalBytes)
	return sized.Append(dst, c.Actor)
}

func decodeCommit(d *decoder) Commit {
	return Commit{
		Number:     d.number(),
		Nonce:      d.number(),
		Time:       time.UnixMicro(int64(d.number())).UTC(),
		Added:      int(d.number()),
		Removed:    int(d.number()),
		TotalBytes: d.number(),
		Actor:      string(d.sized()),
	}
}

// A Change is what a commit did to the graph: a bulk load, then a patch. Either may be absent.
type Change struct {
	// Load's IDs decode in the view's graph.
	Load  *graph.Changes
	Patch []byte
}

func historyKey(prefix string, number uint64) string {
	var key [10]byte
	return string(binary.BigEndian.AppendUint64(append(key[:0], prefix...), number))
}

// Commit returns the commit with a number from v.Oldest to v.Head.Number.
func (v *View) Commit(number uint64) (Commit, error) {
	switch number {
	case v.Head.Number:
		return v.Head, nil
	case 0:
		return Commit{}, nil
	}
	value, err := v.Records.Get(historyKey(commitKeys, number))
	if err != nil {
		return Commit{}, err
	}
	d := &decoder{rest: value}
	commit := decodeCommit(d)
	if d.err != nil {
		return Commit{}, fmt.Errorf("read commit %d: %w", number, d.err)
	}
	return commit, nil
}

// Change returns the change made by a commit after v.Oldest. It is valid until v is released.
func (v *View) Change(number uint64) (change Change, err error) {
	if change.Patch, err = v.Patch(number); err != nil {
		return Change{}, err
	}
	change.Load, err = v.load(number)
	return change, err
}

// Patch returns the part of a commit's change that is not a load.
func (v *View) Patch(number uint64) ([]byte, error) {
	return v.Records.Get(historyKey(patchKeys, number))
}

// NextLoad returns the number of the first commit that has a load, after one that can be read. If there is
// none, that is one past the latest.
func (v *View) NextLoad(after uint64) (uint64, error) {
	record, found, err := v.Records.seek(loadKeys, historyKey(loadKeys, after+1))
	if err != nil || !found {
		return v.Head.Number + 1, err
	}
	return binary.BigEndian.Uint64([]byte(record.Key[len(loadKeys):])), nil
}

// load returns a commit's load, or nil.
func (v *View) load(number uint64) (*graph.Changes, error) {
	name, err := v.Records.Get(historyKey(loadKeys, number))
	if err != nil || name == nil {
		return nil, err
	}
	load, retained := v.Graph.Retained(string(name))
	if !retained {
		return nil, fmt.Errorf("the load of commit %d is missing", number)
	}
	return load, nil
}

// eachRecord visits all the records that an effect changes: its place in the history, and then its own.
// load names the layer that its commit has loaded, if there is one.
func (e *Effect) eachRecord(load string, visit func(Record)) {
	if commit := e.Commit; commit != nil {
		visit(Record{historyKey(commitKeys, commit.Number), commit.append(make([]byte, 0, 48))})
		if len(e.Patch) > 0 {
			visit(Record{historyKey(patchKeys, commit.Number), e.Patch})
		}
		if load != "" {
			visit(Record{historyKey(loadKeys, commit.Number), []byte(load)})
		}
	}
	for _, record := range e.Records {
		visit(record)
	}
}

func (m *machine) dropHistoryLocked(keepFrom uint64) error {
	for ; m.state.Oldest < min(keepFrom, m.state.Head.Number); m.state.Oldest++ {
		next := m.state.Oldest + 1
		load, err := m.records.Get(historyKey(loadKeys, next))
		if err != nil {
			return err
		}
		if load != nil {
			m.files.graph.Forget(string(load))
			m.setRecordLocked(Record{Key: historyKey(loadKeys, next)})
		}
		m.setRecordLocked(Record{Key: historyKey(patchKeys, next)})
		m.setRecordLocked(Record{Key: historyKey(commitKeys, m.state.Oldest)})
	}
	return nil
}

// SearchCommits returns the number of the first retained commit for which reached holds, as it must
// for all later ones. If there is none, that is one past the latest.
func (v *View) SearchCommits(reached func(Commit) bool) (uint64, error) {
	low, high := v.Oldest, v.Head.Number+1
	for low < high {
		middle := low + (high-low)/2
		commit, err := v.Commit(middle)
		if err != nil {
			return 0, err
		}
		if reached(commit) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low, nil
}
