// Package dict stores term keys compactly, with random access in both directions.
//
// A key is stored as an entry: the number of a shared prefix (a namespace, a datatype or a
// language), and the rest. A long rest is Huffman-coded with one table for all entries, so any
// entry decodes alone:
//
//	uvarint(prefix<<1)   | rest
//	uvarint(prefix<<1|1) | uvarint(length of rest) | coded rest
package dict

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/huff0"
)

// Hash returns the hash by which a key is found. It is part of the storage format.
func Hash(key string) uint64 { return xxhash.Sum64String(key) }

// A decoder turns entries back into keys. Reading with it is safe for concurrent use.
type decoder struct {
	prefixes   []byte
	prefixEnds []uint32 // starts with 0
	huffman    *huff0.Decoder
}

func (d *decoder) setTable(table []byte) error {
	scratch, _, err := huff0.ReadTable(table, nil)
	if err != nil {
		return fmt.Errorf("reading a dictionary's code table: %w", err)
	}
	d.huffman = scratch.Decoder()
	return nil
}

func (d *decoder) split(entry []byte) (prefix, rest []byte, coded bool) {
	head, width := uint64(entry[0]), 1
	if head >= 0x80 {
		head, width = binary.Uvarint(entry)
	}
	return d.prefixes[d.prefixEnds[head>>1]:d.prefixEnds[head>>1+1]], entry[width:], head&1 == 1
}

func (d *decoder) appendKey(dst, entry []byte) []byte {
	prefix, rest, coded := d.split(entry)
	dst = append(dst, prefix...)
	if !coded {
		return append(dst, rest...)
	}
	size, width := binary.Uvarint(rest)
	dst = slices.Grow(dst, int(size))
	end := len(dst) + int(size)
	text, err := d.huffman.Decompress4X(dst[len(dst):len(dst):end], rest[width:])
	if err != nil {
		panic(fmt.Sprintf("dict: a checksummed entry does not decode: %v", err))
	}
	return append(dst, text...)
}

func (d *decoder) matches(entry []byte, key string) bool {
	prefix, rest, coded := d.split(entry)
	if coded {
		return string(d.appendKey(make([]byte, 0, len(key)), entry)) == key
	}
	return len(prefix)+len(rest) == len(key) && string(prefix) == key[:len(prefix)] && string(rest) == key[len(prefix):]
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
