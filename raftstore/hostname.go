package raftstore

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lni/dragonboat/v4/raftpb"

	"github.com/onticdb/ontic/internal/durable"
)

const raftFlagFile = "dragonboat.ds"

// prepareRaftPath makes Dragonboat's files private, and makes them this host's: Dragonboat keeps
// them in a folder named for the host, and refuses a flag file that names another.
func (d *directory) prepareRaftPath() error {
	if err := os.MkdirAll(d.raftPath(), 0o700); err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(d.raftPath())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != host {
			if err := os.Rename(filepath.Join(d.raftPath(), entry.Name()), filepath.Join(d.raftPath(), host)); err != nil {
				return err
			}
		}
	}
	if err := setFlagFileHost(filepath.Join(d.raftPath(), raftFlagFile), host); err != nil {
		return err
	}
	return durable.SyncDir(d.path)
}

// setFlagFileHost rewrites Dragonboat's flag file: half of an MD5 sum, then a RaftDataStatus.
func setFlagFileHost(path, host string) error {
	const sumBytes = md5.Size / 2
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if len(content) <= sumBytes {
		// The first start was killed while writing the file, before anything was stored.
		return os.Remove(path)
	}
	var status raftpb.RaftDataStatus
	if err := status.Unmarshal(content[sumBytes:]); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	if status.Hostname == host {
		return nil
	}
	status.Hostname = host
	if content, err = status.Marshal(); err != nil {
		return err
	}
	sum := md5.Sum(content)
	return durable.Replace(path, slices.Concat(sum[sumBytes:], content))
}
