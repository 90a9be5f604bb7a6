//go:build !linux

package slab

// NewTable returns a slice that is read at random.
func NewTable[T any](length int) []T { return make([]T, length) }
