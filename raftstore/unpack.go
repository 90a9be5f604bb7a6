package raftstore

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
)

const recordBytesPerTransaction = 16 << 20

// RecoverFromSnapshot cannot be refused: Dragonboat goes on with the entries after the snapshot in any case.
// So if the snapshot cannot be installed, the replica fails.
func (m *machine) RecoverFromSnapshot(r io.Reader, _ <-chan struct{}) error {
	m.receiving.Lock()
	defer m.receiving.Unlock()
	defer m.beginWork()()
	f, saved, err := m.receive(r, func() error { return nil })
	if err != nil {
		_ = m.files.fail(fmt.Errorf("a snapshot cannot be installed: %w", err)) // Every use of the machine returns it.
		return nil
	}
	m.replaceFiles(f, saved)
	m.serving.Store(f)
	return nil
}

// receive makes a new copy of the files from a snapshot. It calls ready before a restart could find it.
func (m *machine) receive(r io.Reader, ready func() error) (*replicaFiles, state, error) {
	number, err := m.node.createFiles(m.dir, func(dir string, db *bbolt.DB) error {
		if err := m.node.unpackSnapshot(bufio.NewReader(r), dir, db); err != nil {
			return err
		}
		return ready()
	})
	if err != nil {
		return nil, state{}, err
	}
	f, saved, err := m.node.openFiles(m.dir, number)
	if err != nil {
		err = errors.Join(err, os.RemoveAll(numbered(m.dir, number)))
	}
	return f, saved, err
}

// replaceFiles installs a new copy, and deletes the old one.
func (m *machine) replaceFiles(f *replicaFiles, saved state) {
	m.discardPrebuild()
	if p := m.proposal.Swap(nil); p != nil && p.id == saved.Batch {
		defer p.resolve(nil)
	} else {
		p.resolve(errOutcomeUnknown(errors.New("this replica fell behind the log")))
	}
	defer m.lockAll()()
	old := m.files
	m.installLocked(f, saved)
	if err := old.close(); err != nil {
		m.node.config.Logger.Warn("an old copy of a shard was not closed", "folder", old.dir, "error", err)
	}
	f.removeOthers()
}

func (n *Node) unpackSnapshot(r *bufio.Reader, dir string, db *bbolt.DB) error {
	field, err := readSized(r)
	if err != nil {
		return err
	}
	var header snapshotHeader
	if err := json.Unmarshal(field, &header); err != nil {
		return err
	}
	if header.Format > FormatVersion {
		return fmt.Errorf("the snapshot has format %d, and this program reads up to format %d", header.Format, FormatVersion)
	}
	var fileBytes uint64
	for _, file := range header.Files {
		fileBytes += uint64(file.Size)
	}
	for more := true; more; {
		if err := n.checkSpaceForCopy(fileBytes); err != nil {
			return err
		}
		err := db.Update(func(tx *bbolt.Tx) (err error) {
			more, err = unpackRecords(r, bucketOf(tx, recordsBucket))
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, file := range header.Files {
		if err := n.config.Hook.Do(damage.Write, filepath.Join(dir, file.Path), func() error { return unpackFile(r, dir, file) }); err != nil {
			return err
		}
		if path.Dir(file.Path) == graphDir {
			if err := graph.VerifyFile(filepath.Join(dir, file.Path)); err != nil {
				return err
			}
		}
	}
	for _, staged := range header.State.Stages {
		if err := (&replicaFiles{dir: dir}).readStaged(staged, func(io.Reader) error { return nil }); err != nil {
			return err
		}
	}
	return db.Update(func(tx *bbolt.Tx) error { return putState(tx, header.State) })
}

// unpackRecords stores as many records as one transaction should hold.
func unpackRecords(r *bufio.Reader, records bucket) (more bool, err error) {
	for size := 0; size < recordBytesPerTransaction; {
		key, err := readSized(r)
		if err != nil || len(key) == 0 {
			return false, err
		}
		value, err := readSized(r)
		if err != nil {
			return false, err
		}
		if err := records.put(key, value); err != nil {
			return false, err
		}
		size += len(key) + len(value)
	}
	return true, nil
}

func unpackFile(r io.Reader, dir string, file snapshotFile) error {
	if !filepath.IsLocal(file.Path) {
		return fmt.Errorf("the snapshot names a file outside the shard: %q", file.Path)
	}
	out, err := os.OpenFile(filepath.Join(dir, file.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(out, r, file.Size)
	return errors.Join(err, out.Sync(), out.Close())
}

func readSized(r *bufio.Reader) ([]byte, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	if size > bbolt.MaxValueSize {
		return nil, errors.New("the snapshot is damaged")
	}
	// A damaged size must not take more memory than the stream has bytes.
	field := []byte{}
	for err == nil && len(field) < int(size) {
		have := len(field)
		field = append(field, make([]byte, min(int(size)-have, max(have, chunkBytes)))...)
		_, err = io.ReadFull(r, field[have:])
	}
	return field, err
}
