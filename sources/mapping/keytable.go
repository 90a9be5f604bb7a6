package mapping

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
)

// A keyTable has a text and a number for each key. They lie beside the key, so a lookup misses the cache twice,
// and the collector has nothing to scan. Once its pool has failed it takes no more keys.
type keyTable struct {
	pool *slab.Pool
	seed maphash.Seed
	// slots is a hash table with linear probing. A slot has the leading bits of a hash, and the place of a record.
	slots []uint64
	count int
	// A record is the number, the sized key and the sized text. That at place 0 stands for none, so an empty slot is 0.
	records []byte
}

const (
	placeBytes = 5
	placeMask  = 1<<(8*placeBytes) - 1
	// emptyRecordBytes is the size of a record whose key and text are empty.
	emptyRecordBytes = placeBytes + 2
)

func newKeyTable(pool *slab.Pool) *keyTable {
	return &keyTable{pool: pool, seed: maphash.MakeSeed(), slots: make([]uint64, 8), records: make([]byte, emptyRecordBytes)}
}

func (t *keyTable) hash(key string) uint64 { return maphash.String(t.seed, key) }

// touch reads the memory that a search for a hash most likely needs.
func (t *keyTable) touch(hash uint64) byte {
	return t.records[t.slots[hash&uint64(len(t.slots)-1)]&placeMask]
}

// slot returns the one that has a key, or else the empty one where it belongs.
func (t *keyTable) slot(key string, hash uint64) *uint64 {
	for i := hash; ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if *slot == 0 {
			return slot
		}
		if (*slot^hash)&^placeMask == 0 {
			if own, _, _ := t.record(int(*slot & placeMask)); own == key {
				return slot
			}
		}
	}
}

// find returns the place of a key's record, or 0.
func (t *keyTable) find(key string, hash uint64) int { return int(*t.slot(key, hash) & placeMask) }

// record returns texts that are valid until the next insert.
func (t *keyTable) record(place int) (key, text string, next int) {
	keyBytes, rest := sized.Cut(t.records[place+placeBytes:])
	textBytes, rest := sized.Cut(rest)
	return rdf.Borrow(keyBytes).Key(), rdf.Borrow(textBytes).Key(), len(t.records) - len(rest)
}

func (t *keyTable) number(place int) int {
	return int(binary.LittleEndian.Uint32(t.records[place:])) | int(t.records[place+4])<<32
}

func (t *keyTable) setNumber(place, number int) {
	binary.LittleEndian.PutUint32(t.records[place:], uint32(number))
	t.records[place+4] = byte(number >> 32)
}

// insert returns the place of a key's record. A new one gets the text, and the number 0.
func (t *keyTable) insert(key, text string) (place int, isNew bool) {
	if !t.makeRoom(placeBytes + 2*binary.MaxVarintLen64 + len(key) + len(text)) {
		return 0, false
	}
	hash := t.hash(key)
	slot := t.slot(key, hash)
	if *slot != 0 {
		return int(*slot & placeMask), false
	}
	place = len(t.records)
	*slot, t.count = hash&^placeMask|uint64(place), t.count+1
	t.records = sized.Append(sized.Append(append(t.records, make([]byte, placeBytes)...), key), text)
	return place, true
}

// makeRoom reports whether there is room for one more record of some size.
func (t *keyTable) makeRoom(size int) bool {
	if size > cap(t.records)-len(t.records) {
		records, err := slab.Make[byte](t.pool, 2*len(t.records)+size)
		if err != nil {
			return false
		}
		records = append(records[:0], t.records...)
		slab.Free(t.pool, t.records)
		t.records = records
	}
	if t.count < len(t.slots)/2 {
		return true
	}
	slots, err := slab.Make[uint64](t.pool, 4*len(t.slots))
	if err != nil {
		return false
	}
	slab.Free(t.pool, t.slots)
	t.slots = slots
	for place := emptyRecordBytes; place < len(t.records); {
		key, _, next := t.record(place)
		hash := t.hash(key)
		*t.slot(key, hash), place = hash&^placeMask|uint64(place), next
	}
	return true
}
