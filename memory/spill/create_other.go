//go:build !windows

package spill

import (
	"errors"
	"os"
	"syscall"
)

func createUnlinked(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "ontic-spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

func diskSpace(dir string) (free, total uint64, err error) {
	var disk syscall.Statfs_t
	err = syscall.Statfs(dir, &disk)
	return disk.Bavail * uint64(disk.Bsize), disk.Blocks * uint64(disk.Bsize), err
}
