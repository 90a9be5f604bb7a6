package raftstore

import (
	"errors"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/btree"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const recordsBucket = "records"

// A Record is a key and value that commit with a shard's graph, where no query can reach them. As
// a change, an empty Value deletes the key. A key has 1 to 32,768 bytes; those that begin with a
// zero byte are this package's.
type Record struct {
	Key   string
	Value []byte
}

func (r Record) size() int { return len(r.Key) + len(r.Value) + 8 }

// Records is an immutable, ordered set of records, safe for concurrent use. The values that it
// returns must not be modified.
type Records struct {
	recent *layer // changes since the last checkpoint began
	saving *layer // changes that a checkpoint is writing, or nil
	saved  *generation
}

type layer = btree.BTreeG[Record]

func newLayer() *layer {
	const degree = 8 // Every batch copies a path, so nodes are small.
	return btree.NewBTreeGOptions(func(a, b Record) bool { return a.Key < b.Key }, btree.Options{Degree: degree})
}

// A generation is the records in the database as one checkpoint left them. Before the next
// checkpoint overwrites any, it hangs their old values on the generation. So a reader holds no
// database transaction, which would stop the file from growing, and what no reader needs is garbage.
type generation struct {
	db   *bbolt.DB
	path string
	next atomic.Pointer[succession]
	// lookups remembers small records and absences, by the hash of the key. Every write asks for the
	// same few, and a database transaction costs more than the rest of the lookup.
	lookups [256]atomic.Pointer[Record]
}

const maxRememberedBytes = 1024

type succession struct {
	overwritten *layer
	successor   *generation
}

// A Revision is records that one writer goes on changing in place, so what its Records show is not fixed.
type Revision struct{ Records }

// Revise starts a revision, which leaves r as it is.
func (r Records) Revise() *Revision {
	r.recent = r.recent.Copy()
	return &Revision{r}
}

// Set makes some changes.
func (r *Revision) Set(changes ...Record) {
	for _, change := range changes {
		r.recent.Set(change)
	}
}

// Get returns the value of a key, or nil.
func (r Records) Get(key string) (value []byte, err error) {
	if record, ok := r.recent.Get(Record{Key: key}); ok {
		return nilIfEmpty(record.Value), nil
	}
	if r.saving != nil {
		if record, ok := r.saving.Get(Record{Key: key}); ok {
			return nilIfEmpty(record.Value), nil
		}
	}
	slot := &r.saved.lookups[xxhash.Sum64String(key)%uint64(len(r.saved.lookups))]
	if known := slot.Load(); known != nil && known.Key == key {
		return nilIfEmpty(known.Value), nil
	}
	err = r.read(func(layers []*layer, saved bucket) (err error) {
		for _, changes := range layers {
			if record, ok := changes.Get(Record{Key: key}); ok {
				value = record.Value
				return nil
			}
		}
		value, err = saved.get([]byte(key))
		return err
	})
	if err == nil && len(key)+len(value) <= maxRememberedBytes {
		slot.Store(&Record{strings.Clone(key), value})
	}
	return nilIfEmpty(value), err
}

// Scan visits, in order of key, the records whose keys begin with prefix.
func (r Records) Scan(prefix string, visit func(Record) error) error {
	for from := prefix; ; {
		record, found, err := r.seek(prefix, from)
		if err != nil || !found {
			return err
		}
		if len(record.Value) > 0 {
			if err := visit(record); err != nil {
				return err
			}
		}
		from = record.Key + "\x00"
	}
}

// seek returns the first record or deletion with a prefix whose key is at least from.
func (r Records) seek(prefix, from string) (first Record, found bool, err error) {
	precedes := func(key string) bool { return strings.HasPrefix(key, prefix) && (!found || key < first.Key) }
	err = r.read(func(layers []*layer, saved bucket) (err error) {
		for _, changes := range layers {
			changes.Ascend(Record{Key: from}, func(record Record) bool {
				if precedes(record.Key) {
					first, found = record, true
				}
				return false
			})
		}
		if key, sealed := saved.stored.Cursor().Seek([]byte(from)); key != nil && precedes(string(key)) {
			first.Key, found = string(key), true
			first.Value, err = saved.unseal(key, sealed)
		}
		return err
	})
	return first, found, err
}

// read calls use with the layers, of which the first to hold a key decides, and the bucket below.
func (r Records) read(use func([]*layer, bucket) error) (err error) {
	defer recoverDamage(r.saved.path, &err)
	err = r.saved.db.View(func(tx *bbolt.Tx) error {
		layers := append(make([]*layer, 0, 4), r.recent)
		if r.saving != nil {
			layers = append(layers, r.saving)
		}
		// The chain is read after the transaction begins, so it covers all that the transaction sees.
		for next := r.saved.next.Load(); next != nil; next = next.successor.next.Load() {
			layers = append(layers, next.overwritten)
		}
		return use(layers, bucketOf(tx, recordsBucket))
	})
	if errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return errStopped()
	}
	return err
}

// beginSave sets the recent changes aside for a checkpoint, with those of one that failed.
func (r Records) beginSave() Records {
	saving := r.recent
	if r.saving != nil {
		saving = r.saving.Copy()
		r.recent.Scan(func(record Record) bool {
			saving.Set(record)
			return true
		})
	}
	return Records{recent: newLayer(), saving: saving, saved: r.saved}
}

// save writes changes over the generation, which must be the latest.
func (g *generation) save(tx *bbolt.Tx, changes *layer) (err error) {
	saved := bucketOf(tx, recordsBucket)
	saved.stored.FillPercent = 0.9 // Most keys are appended.
	overwritten := newLayer()
	changes.Scan(func(record Record) bool {
		key := []byte(record.Key)
		var old []byte
		if old, err = saved.get(key); err == nil {
			overwritten.Load(Record{record.Key, old})
			err = saved.put(key, record.Value)
		}
		return err == nil
	})
	g.next.Store(&succession{overwritten, &generation{db: g.db, path: g.path}})
	return err
}

// endSave moves on to the generation that a checkpoint made, or tried to.
func (r Records) endSave(durable bool) Records {
	if next := r.saved.next.Load(); next != nil {
		r.saved = next.successor
	}
	if durable {
		r.saving = nil
	}
	return r
}

func nilIfEmpty(value []byte) []byte {
	if len(value) == 0 {
		return nil
	}
	return value
}
