package mapped

import (
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/memory/spill"
)

// epochPerBlock is how much longer an epoch lasts for each block that is verified in it. Verifying
// one takes about a fiftieth of that, which bounds what readers pay.
const epochPerBlock = 20 * time.Microsecond

// A Dir is the folder of some files. A block of theirs is verified at its first read in each epoch.
type Dir struct {
	path   string // empty if the files are temporary
	space  *spill.Space
	hook   damage.Hook
	report func(error) error
	opened time.Time

	epoch    atomic.Uint32
	began    atomic.Int64 // the epoch, measured from opened
	verified atomic.Int64 // blocks, in this epoch
}

// NewDir returns the folder of a space. Unless report is nil, it is told of any damage that a read meets, and
// returns the error with which that read panics.
func NewDir(space *spill.Space, hook damage.Hook, report func(error) error) *Dir {
	d := NewTemporaryDir(space)
	d.path, d.hook = space.Dir, hook
	if report != nil {
		d.report = report
	}
	return d
}

// NewTemporaryDir returns a folder whose files have no names, and so do not outlive the process.
func NewTemporaryDir(space *spill.Space) *Dir {
	d := &Dir{space: space, report: func(err error) error { return err }, opened: time.Now()}
	d.epoch.Store(1)
	return d
}

// Path returns the folder's path.
func (d *Dir) Path() string { return d.path }

// Space returns where the temporary files of work on the folder go.
func (d *Dir) Space() *spill.Space { return d.space }

// NewEpoch has every block verified again at its next read.
func (d *Dir) NewEpoch() {
	d.verified.Store(0)
	d.began.Store(int64(time.Since(d.opened)))
	d.epoch.Add(1)
}

// NewEpochIfDue is NewEpoch, unless readers would then spend too much of their time verifying.
func (d *Dir) NewEpochIfDue() {
	if blocks := d.verified.Load(); blocks > 0 && int64(time.Since(d.opened))-d.began.Load() >= blocks*int64(epochPerBlock) {
		d.NewEpoch()
	}
}
