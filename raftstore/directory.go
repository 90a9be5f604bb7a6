package raftstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lni/vfs"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/onticdb/ontic/internal/durable"
)

// FormatVersion is the version of the data directory that this code writes, and the newest that it
// reads. An older directory is given this version when it is opened, so that the release which wrote it
// refuses it from then on: that of format 1 would overlook the reservations of format 2.
const FormatVersion = 2

const (
	formatFile       = "FORMAT"
	nodeFile         = "node.db"
	placementsBucket = "placements"
	notesBucket      = "notes"
	// lockTimeout lets a process that was just killed finish exiting.
	lockTimeout = time.Second
)

// A directory is a data directory, held by this process alone through the lock on its node file.
type directory struct {
	path string
	node *bbolt.DB
}

// A placement says how this node came to hold a replica. One that joined must be started as
// non-voting for ever, even after its promotion, or Dragonboat can panic while replaying the log.
type placement struct {
	Replica uint64 `json:"replica"`
	Joined  bool   `json:"joined"`
	// Founders is nil for a shard that this node founded alone.
	Founders map[uint64]string `json:"founders,omitempty"`
	Removed  bool              `json:"removed,omitempty"`
}

func openDirectory(path string) (*directory, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	d := &directory{path: path}
	version, err := checkFormat(path)
	if err == nil && version == 0 {
		err = d.checkUnused()
	}
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(d.shardsPath(), 0o700); err != nil {
		return nil, err
	}
	d.node, err = bbolt.Open(filepath.Join(path, nodeFile), 0o600, &bbolt.Options{Timeout: lockTimeout})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("the data directory %s is in use by another process", path)
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", filepath.Join(path, nodeFile), err)
	}
	if version < FormatVersion {
		err = errors.Join(
			durable.Replace(filepath.Join(path, formatFile), fmt.Appendln(nil, FormatVersion)),
			durable.SyncDir(filepath.Dir(path)))
	}
	if err = errors.Join(err, d.prepareRaftPath()); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

// checkFormat returns the format that a directory records, or 0, and refuses one that it cannot read.
func checkFormat(dir string) (int, error) {
	path := filepath.Join(dir, formatFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || version < 1 {
		return 0, fmt.Errorf("%s does not hold a format version", path)
	}
	if version > FormatVersion {
		return 0, fmt.Errorf("the data directory %s has format %d, and this program reads up to format %d: use a newer release",
			dir, version, FormatVersion)
	}
	return version, nil
}

// checkUnused keeps a new node from taking over, renaming or deleting files that are not its own.
func (d *directory) checkUnused() error {
	for _, path := range []string{d.raftPath(), d.shardsPath()} {
		if entries, _ := os.ReadDir(path); len(entries) > 0 {
			return fmt.Errorf("%s is not a data directory: it has no %s file, yet %s is not empty", d.path, formatFile, path)
		}
	}
	return nil
}

func (d *directory) close() error { return d.node.Close() }

func (d *directory) raftPath() string { return filepath.Join(d.path, "raft") }

func (d *directory) shardsPath() string { return filepath.Join(d.path, "shards") }

func (d *directory) shardPath(id uint64) string { return numbered(d.shardsPath(), id) }

func (d *directory) freeBytes() (uint64, error) {
	usage, err := vfs.Default.GetDiskUsage(d.path)
	return usage.AvailBytes, err
}

func (d *directory) placement(shard uint64) (placement, error) {
	place := placement{Replica: founderReplica}
	err := d.get(placementsBucket, strconv.FormatUint(shard, 10), &place)
	return place, err
}

func (d *directory) setPlacement(shard uint64, place placement) error {
	return d.put(placementsBucket, strconv.FormatUint(shard, 10), place)
}

// get decodes a value of the node file, and leaves value alone if there is none.
func (d *directory) get(name, key string, value any) error {
	read := func(tx *bbolt.Tx) error {
		if tx.Bucket([]byte(name)) == nil {
			return nil
		}
		stored, err := bucketOf(tx, name).get([]byte(key))
		if err != nil || stored == nil {
			return err
		}
		return json.Unmarshal(stored, value)
	}
	return catchDamage(d.node.Path(), func() error { return d.node.View(read) })
}

func (d *directory) put(name, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return d.node.Update(func(tx *bbolt.Tx) error {
		stored, err := tx.CreateBucketIfNotExists([]byte(name))
		if err != nil {
			return err
		}
		return bucket{stored}.put([]byte(key), encoded)
	})
}

func numbered(dir string, n uint64) string { return filepath.Join(dir, strconv.FormatUint(n, 10)) }

// numberedEntries returns, in order, the names in dir that are numbers.
func numberedEntries(dir string) ([]uint64, error) {
	entries, err := os.ReadDir(dir)
	var numbers []uint64
	for _, entry := range entries {
		if n, err := strconv.ParseUint(entry.Name(), 10, 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}
