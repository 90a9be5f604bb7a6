package raftstore

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/internal/damage"
)

// A bucket is a bbolt bucket whose values end in a checksum of the key and value, because bbolt
// checks only its own header. The values that it returns are copies.
type bucket struct{ stored *bbolt.Bucket }

func bucketOf(tx *bbolt.Tx, name string) bucket { return bucket{tx.Bucket([]byte(name))} }

// catchDamage turns bbolt's panic at a page that makes no sense into an error.
func catchDamage(path string, work func() error) (err error) {
	caught := damage.Catch(func() error {
		err = work()
		return nil
	})
	if caught != nil {
		cause, _, _ := strings.Cut(strings.TrimPrefix(caught.Error(), "panic: "), "\n")
		return damage.New(path, "a page makes no sense (%s)", cause)
	}
	return err
}

func castagnoli() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) }

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli()), castagnoli(), value)
}

// recordTerm is what a record adds to the sum that vouches for a whole bucket. That sum shows a record
// that has been lost or has come back, which no checksum of its own can.
func recordTerm(key, value []byte) uint64 {
	if len(value) == 0 {
		return 0
	}
	return 1<<32 + uint64(checksum(key, value))
}

// sum verifies every record, adds up their terms, and gives their keys to a filter.
func (b bucket) sum(keys *keyFilter) (sum uint64, err error) {
	var last []byte
	cursor := b.stored.Cursor()
	for key, sealed := cursor.First(); key != nil; key, sealed = cursor.Next() {
		if !intact(key, sealed) || bytes.Compare(last, key) >= 0 {
			return 0, b.errDamaged()
		}
		keys.add(key)
		sum, last = sum+recordTerm(key, sealed[:len(sealed)-crc32.Size]), key
	}
	return sum, nil
}

// put deletes the key if the value is empty.
func (b bucket) put(key, value []byte) error {
	if len(value) == 0 {
		return b.stored.Delete(key)
	}
	sealed := append(make([]byte, 0, len(value)+crc32.Size), value...)
	return b.stored.Put(key, binary.LittleEndian.AppendUint32(sealed, checksum(key, value)))
}

// get returns nil if there is no such key.
func (b bucket) get(key []byte) ([]byte, error) {
	found, sealed, err := b.seek(key)
	if err != nil || !bytes.Equal(found, key) {
		return nil, err
	}
	return b.unseal(key, sealed)
}

// seek returns the first key that is at least from, or nil, and its value for unseal. A search that a
// damaged key has misled ends beside that key, or between two that do not enclose what was sought. So a
// miss is believed only after a look at both neighbours.
func (b bucket) seek(from []byte) (key, sealed []byte, err error) {
	cursor := b.stored.Cursor()
	if key, sealed = cursor.Seek(from); bytes.Equal(key, from) {
		return key, sealed, nil
	}
	stepBack := cursor.Prev
	if key == nil {
		stepBack = cursor.Last
	}
	before, sealedBefore := stepBack()
	if key != nil && (bytes.Compare(key, from) < 0 || suspect(key, sealed, from)) ||
		before != nil && (bytes.Compare(before, from) >= 0 || suspect(before, sealedBefore, from)) {
		return nil, nil, b.errDamaged()
	}
	return key, sealed, nil
}

// suspect reports whether a neighbour of a missing key is damaged. A large one would make every miss
// slow, so it is verified only if one changed byte could have made its key out of the one sought.
func suspect(key, sealed, sought []byte) bool {
	const large = 16 << 10
	differences := 0
	for i := range min(len(key), len(sought)) {
		if key[i] != sought[i] {
			differences++
		}
	}
	return (len(sealed) < large || differences <= 1) && !intact(key, sealed)
}

func intact(key, sealed []byte) bool {
	end := len(sealed) - crc32.Size
	return end >= 0 && len(key) <= bbolt.MaxKeySize && binary.LittleEndian.Uint32(sealed[end:]) == checksum(key, sealed[:end])
}

func (b bucket) unseal(key, sealed []byte) ([]byte, error) {
	if !intact(key, sealed) {
		return nil, b.errDamaged()
	}
	return bytes.Clone(sealed[:len(sealed)-crc32.Size]), nil
}

func (b bucket) errDamaged() error {
	return damage.New(b.stored.Tx().DB().Path(), "a record fails its checksum")
}
