package raftstore

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/btree"
	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/internal/sized"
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

func (r Record) append(dst []byte) []byte { return sized.Append(sized.Append(dst, r.Key), r.Value) }

// Records is an immutable, ordered set of records, safe for concurrent use. The values that it
// returns must not be modified.
type Records struct {
	revised *layer // the changes of a Revision, or nil
	recent  *layer // the latest changes
	// frozen holds the other changes that are not saved, newest first: those that were staged, those
	// that came before them, and those that a checkpoint is writing.
	frozen []*layer
	saved  *generation
	reads  *RecordReads // nil unless they are recorded
}

// A layer maps keys to values, which are empty for deletions. Reading takes no lock.
type layer = btree.Map[string, []byte]

func newLayer() *layer {
	const degree = 8 // Every batch copies a path, so nodes are small.
	return btree.NewMap[string, []byte](degree)
}

// appendUnsaved appends the layers that are in memory, of which the first to hold a key decides.
func (r Records) appendUnsaved(layers []*layer) []*layer {
	for _, changes := range [...]*layer{r.revised, r.recent} {
		if changes != nil {
			layers = append(layers, changes)
		}
	}
	return append(layers, r.frozen...)
}

func findIn(layers []*layer, key string) (value []byte, found bool) {
	for _, changes := range layers {
		if value, found = changes.Get(key); found {
			break
		}
	}
	return value, found
}

// A generation is the records in the database as one checkpoint left them. Before the next checkpoint
// overwrites any, it attaches their old values to the generation. So a reader holds no database
// transaction, which would stop the file from growing, and old values that no reader needs are
// garbage-collected.
type generation struct {
	files *replicaFiles
	next  atomic.Pointer[nextGeneration]
	// lookups remembers small records and absences, by the hash of the key. Every write asks for the
	// same few, and a database transaction costs more than the rest of the lookup.
	lookups [256]atomic.Pointer[Record]
}

const maxRememberedBytes = 1024

type nextGeneration struct {
	overwritten *layer
	successor   *generation
}

// A Revision is records that one writer goes on changing in place. Nobody may read them while it does.
type Revision struct{ Records }

// Revise starts a revision, which leaves r as it is. Only its writer may revise a revision's records.
func (r Records) Revise() *Revision {
	if r.revised == nil {
		r.revised = newLayer()
	} else {
		r.revised = r.revised.Copy()
	}
	return &Revision{r}
}

// After returns the records under the changes of a revision, which may have begun on other records and
// must not be changed any more. A revision of the result holds only its own changes.
func (r Records) After(revision *Revision) Records {
	r.recent, r.frozen = revision.revised, append([]*layer{r.recent}, r.frozen...)
	return r
}

// Set makes some changes.
func (r *Revision) Set(changes ...Record) {
	for _, change := range changes {
		r.revised.Set(change.Key, change.Value)
	}
}

// Get returns the value of a key, or nil.
func (r Records) Get(key string) ([]byte, error) {
	value, err := r.get(key)
	if r.reads != nil {
		r.reads.noteGet(key, value)
	}
	return value, err
}

func (r Records) get(key string) (value []byte, err error) {
	if value, found := findIn(r.appendUnsaved(make([]*layer, 0, 4)), key); found {
		return nilIfEmpty(value), nil
	}
	hash := xxhash.Sum64String(key)
	if isFiltered(key) && !r.saved.files.keys.mayHold(hash) {
		return nil, r.saved.files.failure()
	}
	slot := &r.saved.lookups[hash%uint64(len(r.saved.lookups))]
	if known := slot.Load(); known != nil && known.Key == key {
		return nilIfEmpty(known.Value), nil
	}
	err = r.saved.read(func(overwritten []*layer, saved bucket) (err error) {
		var found bool
		if value, found = findIn(overwritten, key); !found {
			value, err = saved.get([]byte(key))
		}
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
		record, err := r.next(prefix, from)
		if r.reads != nil {
			r.reads.noteNext(prefix, from, record)
		}
		if err != nil || record.Key == "" {
			return err
		}
		if err := visit(record); err != nil {
			return err
		}
		from = record.Key + "\x00"
	}
}

// next returns the first record with a prefix whose key is at least from, or the zero Record.
func (r Records) next(prefix, from string) (Record, error) {
	for {
		record, found, err := r.seek(prefix, from)
		if err != nil || !found || len(record.Value) > 0 {
			return record, err
		}
		from = record.Key + "\x00"
	}
}

// seek returns the first record or deletion with a prefix whose key is at least from.
func (r Records) seek(prefix, from string) (first Record, found bool, err error) {
	precedes := func(key string) bool { return strings.HasPrefix(key, prefix) && (!found || key < first.Key) }
	err = r.saved.read(func(overwritten []*layer, saved bucket) (err error) {
		for _, changes := range append(r.appendUnsaved(nil), overwritten...) {
			changes.Ascend(from, func(key string, value []byte) bool {
				if precedes(key) {
					first, found = Record{key, value}, true
				}
				return false
			})
		}
		key, sealed, err := saved.seek([]byte(from))
		if key != nil && precedes(string(key)) {
			first.Key, found = string(key), true
			first.Value, err = saved.unseal(key, sealed)
		}
		return err
	})
	return first, found, err
}

// read calls use with the bucket, and with what later checkpoints have overwritten in it.
func (g *generation) read(use func(overwritten []*layer, saved bucket) error) error {
	return g.files.transact((*bbolt.DB).View, func(tx *bbolt.Tx) error {
		var overwritten []*layer
		// The chain is read after the transaction begins, so it covers all that the transaction sees.
		for next := g.next.Load(); next != nil; next = next.successor.next.Load() {
			overwritten = append(overwritten, next.overwritten)
		}
		return use(overwritten, bucketOf(tx, recordsBucket))
	})
}

// readPage returns, in order, some of the generation's records whose keys are at least from, and the key
// from which to go on, or "" at the end. It reads them in one transaction, where [Records.Scan] takes one
// for each. Unlike that it does not look for what damage may have hidden, so the caller checks their sum.
func (g *generation) readPage(from string) (page []Record, next string, err error) {
	const pageRecords, pageBytes = 256, 256 << 10
	found := newLayer()
	err = g.read(func(overwritten []*layer, saved bucket) error {
		cursor, size := saved.stored.Cursor(), 0
		for key, sealed := cursor.Seek([]byte(from)); key != nil; key, sealed = cursor.Next() {
			value, err := saved.unseal(key, sealed)
			if err != nil || string(key) < from {
				return cmp.Or(err, saved.errDamaged())
			}
			if found.Len() == pageRecords || size >= pageBytes {
				next = string(key)
				break
			}
			found.Load(string(key), value)
			size += len(value)
		}
		for _, changes := range slices.Backward(overwritten) {
			changes.Ascend(from, func(key string, value []byte) bool {
				inPage := next == "" || key < next
				if inPage {
					found.Set(key, value)
				}
				return inPage
			})
		}
		return nil
	})
	found.Scan(func(key string, value []byte) bool {
		if len(value) > 0 {
			page = append(page, Record{key, value})
		}
		return true
	})
	return page, next, err
}

// freeze sets the recent changes aside, under some newer ones that must never change.
func (r Records) freeze(newer ...*layer) Records {
	return Records{recent: newLayer(), frozen: slices.Concat(newer, []*layer{r.recent}, r.frozen), saved: r.saved}
}

// mergeLayers returns the sum of some layers, which are given newest first, and leaves them as they are.
func mergeLayers(layers []*layer) *layer {
	merged := layers[len(layers)-1]
	if len(layers) > 1 {
		merged = merged.Copy()
	}
	for _, newer := range slices.Backward(layers[:len(layers)-1]) {
		newer.Scan(func(key string, value []byte) bool {
			merged.Set(key, value)
			return true
		})
	}
	return merged
}

// save writes changes over the generation, which must be the latest.
func (g *generation) save(tx *bbolt.Tx, changes *layer) (err error) {
	saved := bucketOf(tx, recordsBucket)
	saved.stored.FillPercent = 0.9 // Most keys are appended.
	overwritten := newLayer()
	cursor := saved.stored.Cursor()
	changes.Scan(func(name string, value []byte) bool {
		key := []byte(name)
		var old []byte
		if !isFiltered(name) || g.files.keys.mayHold(xxhash.Sum64(key)) {
			if at, sealed := cursor.Seek(key); bytes.Equal(at, key) {
				old, err = saved.unseal(key, sealed)
			}
		}
		if err == nil {
			if old == nil && len(value) > 0 {
				g.files.keys.add(key)
			}
			overwritten.Load(name, old)
			err = saved.put(key, value)
		}
		return err == nil
	})
	g.next.Store(&nextGeneration{overwritten, &generation{files: g.files}})
	return err
}

// endSave moves on to the generation that a checkpoint made, or tried to. It puts the changes that are
// still unsaved in the place of the oldest layers, which that checkpoint took.
func (r Records) endSave(taken int, unsaved ...*layer) Records {
	if next := r.saved.next.Load(); next != nil {
		r.saved = next.successor
	}
	r.frozen = slices.Concat(r.frozen[:len(r.frozen)-taken], unsaved)
	return r
}

func nilIfEmpty(value []byte) []byte {
	if len(value) == 0 {
		return nil
	}
	return value
}
