//go:build unix

package service

import (
	"math"
	"syscall"
)

// maxOpenFiles is how many files and connections the process may have open.
func maxOpenFiles() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
