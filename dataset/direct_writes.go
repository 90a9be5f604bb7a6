package dataset

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// A direct write is one that is not an action: an update, a load or an object edit. At an enclave the next
// snapshot replaces what it did, so the dataset keeps a copy that does not expire with the history.
const (
	keepsDirectWritesKey = "direct-writes"
	directCommitKeys     = "direct-commit/" // by number: the commit
	directChangeKeys     = "direct-change/" // by number: its quads, apart so that a list need not read them

	// maxDirectWrite bounds the quads of one direct write, which are copied into one record.
	maxDirectWrite = 50_000
)

func directKey(prefix string, number uint64) string { return fmt.Sprintf("%s%016x", prefix, number) }

// KeepDirectWrites has the dataset that follows bundles keep a copy of each direct write from now on. It reports
// whether it did so already.
func (t *Tx) KeepDirectWrites() (already bool, _ error) {
	mark, err := t.Get(keepsDirectWritesKey)
	if mark == nil {
		t.Put(keepsDirectWritesKey, []byte("true"))
	}
	return mark != nil, err
}

// DirectWrites returns the commits of the direct writes that are kept, oldest first.
func (t *Tx) DirectWrites() (commits []Commit, err error) {
	err = t.Scan(directCommitKeys, func(_ string, record []byte) error {
		commits = append(commits, Commit{})
		return json.Unmarshal(record, &commits[len(commits)-1])
	})
	return commits, err
}

// DirectChange returns what a kept direct write changed.
func (t *Tx) DirectChange(number uint64) (change wire.DirectChange, _ error) {
	record, err := t.Get(directKey(directChangeKeys, number))
	if err != nil {
		return change, err
	}
	return change, json.Unmarshal(record, &change)
}

// PutDirectWrite keeps a direct write, or replaces the copy of one.
func (t *Tx) PutDirectWrite(c Commit, change wire.DirectChange) error {
	if err := t.e.PutJSON(controlKeys+directKey(directCommitKeys, c.Number), c); err != nil {
		return err
	}
	return t.e.PutJSON(controlKeys+directKey(directChangeKeys, c.Number), change)
}

// ForgetDirectWrite deletes the copy of a direct write.
func (t *Tx) ForgetDirectWrite(number uint64) {
	t.Put(directKey(directCommitKeys, number), nil)
	t.Put(directKey(directChangeKeys, number), nil)
}

func (d *Dataset) journalDirectWrite(e *commit.Evaluation) error {
	t := &Tx{d, e}
	if mark, err := t.Get(keepsDirectWritesKey); err != nil || mark == nil {
		return err
	}
	change, err := commit.Compute(e, "direct write", nil, func() (wire.DirectChange, error) { return directChangeOf(e) })
	if err != nil || change == (wire.DirectChange{}) {
		return err
	}
	c := d.pipeline.Timeline.Describe(e.Commit)
	c.Added, c.Removed = strings.Count(change.Added, "\n"), strings.Count(change.Removed, "\n")
	return t.PutDirectWrite(c, change)
}

// directChangeOf returns the net change of a load and the edits that follow it, without what is inferred.
func directChangeOf(e *commit.Evaluation) (wire.DirectChange, error) {
	data, net := e.Data.Snapshot(), map[string]int{}
	for _, changes := range e.Changes() {
		for sign, quads := range map[int]iter.Seq[graph.Quad]{+1: changes.Added(), -1: changes.Removed()} {
			for q := range quads {
				if decoded := data.Decode(q); !Protected(decoded.G) {
					net[string(decoded.Append(nil))] += sign
				}
				if len(net) > maxDirectWrite {
					return wire.DirectChange{}, fault.New(fault.LimitExceeded, "a direct write at an enclave may change %d quads, as a copy is kept "+
						"for when the next bundle replaces it: make it at the core, or in another dataset", maxDirectWrite)
				}
			}
		}
	}
	var added, removed strings.Builder
	for _, line := range slices.Sorted(maps.Keys(net)) {
		if net[line] > 0 {
			added.WriteString(line + "\n")
		} else if net[line] < 0 {
			removed.WriteString(line + "\n")
		}
	}
	return wire.DirectChange{Removed: removed.String(), Added: added.String()}, nil
}
