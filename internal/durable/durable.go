// Package durable writes files, and the names in folders, so that they survive a crash.
package durable

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Create writes a file that must not exist yet. Its name is durable once its folder is synced.
func Create(path string, content []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// Replace writes a private file so that a reader, or a crash, finds either the old content or the new.
func Replace(path string, content []byte) error {
	return ReplaceWith(path, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

// ReplaceWith is [Replace] for what fill writes. If fill fails, the old file stays.
func ReplaceWith(path string, fill func(*os.File) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".ontic-*")
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, errors.Unwrap(err))
	}
	if err = fill(file); err == nil {
		err = file.Sync()
	}
	// Windows renames no file that is open.
	if err = cmp.Or(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // The first error is the one to report.
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// ErrNotSynced is in the error of a failed sync. The system may then have dropped what was unwritten, and
// would report the next sync as a success, so the file must be written again.
var ErrNotSynced = errors.New("the disk did not take what was written")

// SyncFile makes a file's content durable.
func SyncFile(path string) error { return sync(path, os.O_WRONLY) }

// SyncDir makes the names in a folder durable. Windows needs no such step, and has none.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	return sync(path, os.O_RDONLY)
}

func sync(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	if err = file.Sync(); err != nil {
		err = fmt.Errorf("%w: %w", ErrNotSynced, err)
	}
	return errors.Join(err, file.Close())
}
