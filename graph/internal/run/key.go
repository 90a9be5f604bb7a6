// Package run stores sorted keys in small bit-packed blocks that are searched without unpacking.
//
// A run is:
//
//	blocks | padding | first key of each block | offset of each block | row count
//
// A block holds up to 128 rows by column. It starts with four headers (offset uint16, width uint8,
// selector bits uint8). A column is 2^selector bases, then one code of that width per row, which
// stands for bases[code's selector bits] + code's other bits. Several bases let IDs with different
// tags share a block without making its codes wide.
package run

import "math"

// A Key is one row. Keys are ordered column by column.
type Key [4]uint64

// MaxKey returns the greatest key.
func MaxKey() Key { return Key{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64} }

// Less reports whether k sorts before other.
func (k *Key) Less(other *Key) bool {
	if k[0] != other[0] {
		return k[0] < other[0]
	}
	if k[1] != other[1] {
		return k[1] < other[1]
	}
	if k[2] != other[2] {
		return k[2] < other[2]
	}
	return k[3] < other[3]
}

// Compare orders keys, for package slices.
func Compare(a, b Key) int {
	switch {
	case a.Less(&b):
		return -1
	case a == b:
		return 0
	default:
		return 1
	}
}

// CountBelow returns how many of the sorted keys are less than key.
func CountBelow(keys []Key, key *Key) int {
	lo, hi := 0, len(keys)
	for lo < hi {
		if mid := int(uint(lo+hi) >> 1); keys[mid].Less(key) {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// CountUpTo returns how many of the sorted keys are less than or equal to key.
func CountUpTo(keys []Key, key *Key) int {
	lo, hi := 0, len(keys)
	for lo < hi {
		if mid := int(uint(lo+hi) >> 1); key.Less(&keys[mid]) {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return lo
}
