package writer

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/raftstore"
)

const (
	// MaxUnstagedRecords is the number of records up to which a rewrite is made in the turn.
	MaxUnstagedRecords = 1024
	// maxCorrections is the number of keys that a turn may look at again. Past it, the rewrite is made anew.
	maxCorrections = 8192
)

// A Rewrite gives new values to records with one prefix, each from its old value alone. A transaction has
// at most one for a prefix, changes those records in no other way, and makes it outside any [Step].
//
// A large one is worked out on a snapshot outside the writer, and staged if that evaluation is accepted.
// The job's later evaluations call Value only for the keys that have ever been amended, or that others
// have changed since. What they find overrides what is staged.
type Rewrite struct {
	Prefix string
	// Name must differ between two rewrites of a job unless their Values agree on all but their Amended keys.
	Name uint64
	// Keys and Amended yield the keys whose values may change, and Count is the number of the first.
	Keys, Amended iter.Seq[string]
	Count         int
	// All says that any record with the prefix may change too.
	All bool
	// Value takes any key with the prefix. It must not modify old, which is nil if there is no record.
	Value func(key string, old []byte) ([]byte, error)
}

// A rewriteBase is a large rewrite as it was made on one snapshot.
type rewriteBase struct {
	prefix  string
	name    uint64
	changes []raftstore.Record // in order of key
	staged  *raftstore.StagedRecords

	// doubtful holds the keys for which changes may be wrong, up to mark. It may grow to limit.
	doubtful map[string]struct{}
	mark     raftstore.RecordsMark
	limit    int
}

// isLarge reports whether the changes are to be staged. A rewrite of many records may change few.
func (b *rewriteBase) isLarge() bool { return len(b.changes) > MaxUnstagedRecords }

func (b *rewriteBase) close() {
	if b != nil && b.staged != nil {
		b.staged.Close()
	}
}

// Rewrite changes records, in a turn that is short however many they are.
func (tx *Tx) Rewrite(rw Rewrite) error {
	ev := tx.evaluation
	if ev == nil || rw.Count <= MaxUnstagedRecords && !rw.All {
		changes, err := tx.workOut(rw)
		tx.recordChanges = append(tx.recordChanges, changes...)
		return err
	}
	if base := ev.job.rewrites[rw.Prefix]; base != nil && base.catchUp(tx.View, rw) {
		tx.use(base)
		return tx.correct(base, rw)
	}
	if !tx.Outside() {
		ev.failure = errSlow
		return errSlow
	}
	changes, err := tx.workOut(rw)
	base := &rewriteBase{prefix: rw.Prefix, name: rw.Name, changes: changes, doubtful: map[string]struct{}{}, mark: tx.View.RecordsMark()}
	for key := range rw.Amended {
		base.doubtful[key] = struct{}{}
	}
	base.limit = len(base.doubtful) + maxCorrections
	tx.use(base)
	return err
}

func (tx *Tx) use(base *rewriteBase) {
	tx.rewrites = append(tx.rewrites, base)
	if !base.isLarge() {
		tx.recordChanges = append(tx.recordChanges, base.changes...)
	}
}

// workOut returns all that a rewrite changes, in order of key.
func (tx *Tx) workOut(rw Rewrite) (changes []raftstore.Record, _ error) {
	task := schedule.From(tx.Context)
	change := func(key string, old []byte) error {
		value, err := rw.Value(key, old)
		if !bytes.Equal(value, old) {
			changes = append(changes, raftstore.Record{Key: key, Value: value})
		}
		return cmp.Or(err, task.Yield(tx.Context))
	}
	keys := slices.AppendSeq(slices.Collect(rw.Keys), rw.Amended)
	slices.Sort(keys)
	keys = slices.Compact(keys)
	if !rw.All {
		for _, key := range keys {
			old, err := tx.Records.Get(key)
			if err = cmp.Or(err, change(key, old)); err != nil {
				return nil, err
			}
		}
		return changes, nil
	}
	// The stored keys are merged with the given ones.
	err := tx.Records.Scan(rw.Prefix, func(stored raftstore.Record) (err error) {
		for ; len(keys) > 0 && keys[0] <= stored.Key && err == nil; keys = keys[1:] {
			if keys[0] < stored.Key {
				err = change(keys[0], nil)
			}
		}
		return cmp.Or(err, change(stored.Key, stored.Value))
	})
	for ; len(keys) > 0 && err == nil; keys = keys[1:] {
		err = change(keys[0], nil)
	}
	return changes, err
}

// catchUp adds to the doubtful keys, and reports whether the base can still serve the rewrite on a view.
func (b *rewriteBase) catchUp(view *raftstore.View, rw Rewrite) bool {
	changed, known := view.RecordsChangedSince(b.mark)
	if !known || b.name != rw.Name || b.isLarge() && !b.staged.HeldBy(view) {
		return false
	}
	for _, key := range changed {
		if len(b.doubtful) > b.limit {
			return false
		}
		if strings.HasPrefix(key, b.prefix) {
			b.doubtful[key] = struct{}{}
		}
	}
	for key := range rw.Amended {
		b.doubtful[key] = struct{}{}
	}
	b.mark = view.RecordsMark()
	return len(b.doubtful) <= b.limit
}

// correct puts the doubtful records that the base would leave wrong.
func (tx *Tx) correct(base *rewriteBase, rw Rewrite) error {
	for key := range base.doubtful {
		left, err := tx.Records.Get(key)
		if err != nil {
			return err
		}
		right, err := rw.Value(key, left)
		if err != nil {
			return err
		}
		if i, found := slices.BinarySearchFunc(base.changes, key, func(r raftstore.Record, key string) int { return strings.Compare(r.Key, key) }); found {
			left = base.changes[i].Value
		}
		if !bytes.Equal(left, right) {
			tx.Put(key, right)
		}
	}
	return nil
}

// stageRewrites keeps the new rewrites of an evaluation that has been accepted outside the writer.
func (w *Writer) stageRewrites(j *Job, tx *Tx) (err error) {
	for _, base := range tx.rewrites {
		if j.DryRun || j.rewrites[base.prefix] == base {
			continue
		}
		if base.isLarge() {
			schedule.Pause(tx.Context)
			if base.staged, err = w.shard.StageRecords(tx.Context, base.changes); err != nil {
				return err
			}
		}
		if j.rewrites == nil {
			j.rewrites = map[string]*rewriteBase{}
		}
		j.rewrites[base.prefix].close()
		j.rewrites[base.prefix] = base
	}
	return nil
}
