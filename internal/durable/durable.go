// Package durable writes small files, and the names in folders, so that they survive a crash.
package durable

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// Create writes a file that must not exist yet. Its name is durable once its folder is synced.
func Create(path string, content []byte, mode os.FileMode) error {
	return write(path, os.O_EXCL, content, mode)
}

// Replace writes a private file so that a reader, or a crash, finds either the old content or the new.
func Replace(path string, content []byte) error {
	temporary := path + ".new"
	if err := write(temporary, os.O_TRUNC, content, 0o600); err != nil {
		return err
	}
	if err := os.Rename(temporary, path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

func write(path string, flag int, content []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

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
	return errors.Join(file.Sync(), file.Close())
}
