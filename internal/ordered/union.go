// Package ordered treats short slices as sets that keep the order of their members.
package ordered

import "slices"

// Union returns a, followed by the members of b that a lacks. It changes neither.
func Union[T comparable](a, b []T) []T {
	a = slices.Clip(a)
	for _, member := range b {
		if !slices.Contains(a, member) {
			a = append(a, member)
		}
	}
	return a
}
