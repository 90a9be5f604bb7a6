package rafttest

import (
	"io/fs"
	"path/filepath"
)

// DirSize returns the size of the files under a directory that a node may be changing meanwhile.
func DirSize(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
