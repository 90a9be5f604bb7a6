// Package spill keeps on disk what a query or a load cannot hold in memory.
package spill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/onticdb/ontic/internal/fault"
)

// ErrNoRoom is in the error of a write that the quota, the reserve or the disk does not allow.
var ErrNoRoom = errors.New("no room for temporary files")

// A Space is where temporary files go. It is safe for concurrent use, and must not be copied or changed
// once it is in use. A nil or zero Space is the system's temporary folder, without a quota.
type Space struct {
	// Dir is created if it is missing.
	Dir string
	// Quota bounds the bytes of all open files together. Zero means no bound.
	Quota int64
	// Reserve, unless nil, is asked before each write, and fails if so many more bytes would leave the
	// disk with too little free.
	// In the system's folder, nil keeps 256 MiB or a tenth of the disk free, whichever is less.
	Reserve func(bytes int64) error
	// Shared, unless nil, is a quota that the files of other spaces count against too.
	Shared SharedQuota

	used, written atomic.Int64
}

// A SharedQuota is one user's part of a quota.
type SharedQuota interface {
	Take(bytes int64) error
	GiveBack(bytes int64)
}

// Used returns the bytes of the files that are open.
func (s *Space) Used() int64 {
	if s == nil {
		return 0
	}
	return s.used.Load()
}

// Written returns the bytes that have ever been written.
func (s *Space) Written() int64 {
	if s == nil {
		return 0
	}
	return s.written.Load()
}

// Create returns an empty file that only this user can read. The system deletes it when it is closed or
// the process ends, however that happens.
func (s *Space) Create() (*File, error) {
	if s == nil {
		s = new(Space)
	}
	dir := cmp.Or(s.Dir, os.TempDir())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, diskError(err)
	}
	file, err := createUnlinked(dir)
	if err != nil {
		return nil, diskError(err)
	}
	return &File{space: s, file: file}, nil
}

// take counts bytes that a file is about to grow by.
func (s *Space) take(bytes int64) error {
	if err := s.checkReserve(bytes); err != nil {
		return noRoom(err)
	}
	if used := s.used.Add(bytes); s.Quota > 0 && used > s.Quota {
		s.used.Add(-bytes)
		return fault.New(fault.LimitExceeded, "%w: what does not fit in memory needs more than the spill quota of %s", ErrNoRoom, humanize.IBytes(uint64(s.Quota)))
	}
	if s.Shared == nil {
		return nil
	}
	if err := s.Shared.Take(bytes); err != nil {
		s.used.Add(-bytes)
		return noRoom(err)
	}
	return nil
}

// noRoom keeps the code of a refusal that has one.
func noRoom(refusal error) error {
	code := fault.Unavailable
	if coded, ok := errors.AsType[*fault.Error](refusal); ok {
		code = coded.Code
	}
	return fault.New(code, "%w: %w", ErrNoRoom, refusal)
}

func (s *Space) giveBack(bytes int64) {
	if s.used.Add(-bytes); s.Shared != nil && bytes > 0 {
		s.Shared.GiveBack(bytes)
	}
}

func (s *Space) checkReserve(bytes int64) error {
	const systemReserve = 256 << 20
	if s.Reserve != nil {
		return s.Reserve(bytes)
	} else if s.Dir != "" {
		return nil
	}
	free, total, err := diskSpace(os.TempDir())
	if err == nil && free < uint64(bytes)+min(systemReserve, total/10) {
		return fmt.Errorf("the disk of the system's temporary folder is nearly full, with %s free", humanize.IBytes(free))
	}
	return err
}

// diskError gives a failure of the file system its code. It leaves out the path, which is not the caller's to know.
func diskError(err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	if isDiskFull(err) {
		return fault.New(fault.Unavailable, "%w: the disk is full (%w)", ErrNoRoom, err)
	}
	return fault.New(fault.Internal, "cannot use a temporary file for what does not fit in memory: %w", err)
}
