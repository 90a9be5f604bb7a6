package raftstore

import (
	"encoding/binary"
	"errors"
)

var errTruncated = errors.New("a stored entry is cut short")

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

func appendFlag(dst []byte, flag bool) []byte {
	if flag {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// A decoder reads what the append functions wrote. After an error it returns zeros.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) number() uint64 {
	n, width := binary.Uvarint(d.rest)
	if width <= 0 {
		d.rest, d.err = nil, errTruncated
		return 0
	}
	d.rest = d.rest[width:]
	return n
}

// count reads the number of items that follow, each of which takes at least a byte.
func (d *decoder) count() int {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.rest, d.err = nil, errTruncated
		return 0
	}
	return int(n)
}

func (d *decoder) flag() bool { return d.number() != 0 }

// sized returns a field that shares memory with the input.
func (d *decoder) sized() []byte {
	size := d.count()
	field := d.rest[:size:size]
	d.rest = d.rest[size:]
	return field
}
