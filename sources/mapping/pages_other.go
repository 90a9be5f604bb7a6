//go:build !linux

package mapping

func newTable[T any](length int) []T { return make([]T, length) }
