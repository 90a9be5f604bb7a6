package slab

import (
	"syscall"
	"unsafe"
)

// NewTable returns a slice that is read at random. For a large one it asks for huge pages, without which
// nearly every read also misses the processor's cache of addresses.
func NewTable[T any](length int) []T {
	const hugePageBytes = 2 << 20
	table := make([]T, length)
	if size := length * int(unsafe.Sizeof(table[0])); size >= hugePageBytes {
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), size), syscall.MADV_HUGEPAGE) // it is only advice
	}
	return table
}
