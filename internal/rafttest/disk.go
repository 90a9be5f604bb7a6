package rafttest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

// Flip inverts some bits of one byte of a file, in place, as a failing disk would.
func Flip(path string, at int, bits byte) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	value := make([]byte, 1)
	if _, err = file.ReadAt(value, int64(at)); err == nil {
		_, err = file.WriteAt([]byte{value[0] ^ bits}, int64(at))
	}
	return errors.Join(err, file.Close())
}

// FlipText changes the last byte of a text wherever it is in the files that match a pattern, and returns
// those files.
func FlipText(pattern, text string) (flipped []string, _ error) {
	paths, err := filepath.Glob(pattern)
	for _, path := range paths {
		content, _ := os.ReadFile(path) // The node may have deleted it.
		for end := 0; bytes.Contains(content[end:], []byte(text)); flipped = append(flipped, path) {
			end += bytes.Index(content[end:], []byte(text)) + len(text)
			err = errors.Join(err, Flip(path, end-1, 1))
		}
	}
	if len(flipped) == 0 {
		err = errors.Join(err, fmt.Errorf("%q is not in %s", text, pattern))
	}
	return slices.Compact(flipped), err
}
