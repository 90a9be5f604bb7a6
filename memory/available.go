// Package memory tells how much memory the process has, and stops work before that runs out.
package memory

import (
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Available returns the bytes that Go may use: its memory limit if one is set, as by GOMEMLIMIT, and
// at most nine tenths of what the machine and the cgroup have. The rest is for the mapped data.
func Available() int64 {
	return min(debug.SetMemoryLimit(-1), installed())
}

// installed reads the system's files only once, since each query asks for its default budget.
var installed = sync.OnceValue(func() int64 {
	// The ceiling stands in where nothing is known, and leaves callers room to multiply.
	available := int64(math.MaxInt64 >> 10)
	for _, ask := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if total, err := ask(); err == nil {
			available = min(available, int64(total/10*9))
		}
	}
	return available
})
