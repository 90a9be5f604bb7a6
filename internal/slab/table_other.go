//go:build !linux

package slab

func NewTable[T any](length int) []T { return make([]T, length) }
