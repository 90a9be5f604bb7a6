package raftstore

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"go.etcd.io/bbolt"
)

// A bucket is a bbolt bucket whose values end in a checksum of the key and value, because bbolt
// checks only its own header. The values that it returns are copies.
type bucket struct{ stored *bbolt.Bucket }

func bucketOf(tx *bbolt.Tx, name string) bucket { return bucket{tx.Bucket([]byte(name))} }

func castagnoli() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) }

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli()), castagnoli(), value)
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
	if sealed := b.stored.Get(key); sealed != nil {
		return b.unseal(key, sealed)
	}
	return nil, nil
}

func (b bucket) unseal(key, sealed []byte) ([]byte, error) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(sealed[end:]) != checksum(key, sealed[:end]) {
		return nil, fmt.Errorf("%s is damaged at the key %q", b.stored.Tx().DB().Path(), key)
	}
	return bytes.Clone(sealed[:end]), nil
}
