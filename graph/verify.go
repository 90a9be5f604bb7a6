package graph

import (
	"context"
	"io"
	"path/filepath"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/memory/spill"
)

// Recheck is to be called as a request begins. A block is verified when it is first read, and this has
// that done again, unless it was done so lately that the checks would slow reads down.
func (s *Store) Recheck() { s.dir.NewEpochIfDue() }

// Recheck has every block verified at its next read, however lately that was done.
func (s *Snapshot) Recheck() {
	if s.files != nil && len(s.files.files) > 0 && s.files.files[0].Dir() != nil {
		s.files.files[0].Dir().NewEpoch()
	}
}

// A File is one of a store's files. It can be read for as long as the snapshot that gave it.
type File interface {
	Name() string
	Size() int
	// Verify reads the file afresh, and passes each part to w once that has matched its checksums.
	Verify(w io.Writer) error
}

// Files returns the files of a store's snapshot.
func (s *Snapshot) Files() []File { return s.files.list() }

// Saved returns the files that the manifest of the last finished checkpoint names. They stay on disk
// until release is called.
func (s *Store) Saved() (files []File, release func()) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.durable.retain()
	return s.durable.list(), s.durable.release
}

func (set *fileSet) list() []File {
	files := make([]File, len(set.files))
	for i, file := range set.files {
		files[i] = file
	}
	return files
}

// VerifyFile reads the whole of a store's file that has been copied, and fails if it is damaged.
func VerifyFile(path string) error {
	file, err := mapped.NewDir(&spill.Space{Dir: filepath.Dir(path)}, nil, nil).Open(filepath.Base(path))
	if err != nil {
		return err
	}
	file.Keep()
	defer file.Release()
	return file.Verify(io.Discard)
}

// rewrite makes a file that will take the place of some others. They are verified before, and again
// afterwards in case they were damaged meanwhile, so that damage never gets a fresh checksum.
func rewrite[T interface{ File() *mapped.File }](ctx context.Context, inputs []*mapped.File, write func() (T, error)) (none T, _ error) {
	if err := verifyAll(ctx, inputs); err != nil {
		return none, err
	}
	var output T
	writeErr := damage.Catch(func() (err error) {
		output, err = write()
		return err
	})
	if err := verifyAll(ctx, inputs); err != nil {
		if writeErr == nil {
			output.File().Release()
		}
		return none, err
	}
	return output, writeErr
}

func verifyAll(ctx context.Context, files []*mapped.File) error {
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := file.Verify(io.Discard); err != nil {
			return err
		}
	}
	return nil
}
