package raftstore

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"
)

const recordBytesPerTransaction = 16 << 20

func (m *machine) RecoverFromSnapshot(r io.Reader, _ <-chan struct{}) error {
	defer m.beginWork()()
	m.discardPrebuild()
	old := m.files
	unpack := func(dir string, db *bbolt.DB) error { return unpackSnapshot(bufio.NewReader(r), dir, db) }
	if err := createFiles(m.dir, old.number+1, unpack); err != nil {
		return err
	}
	f, saved, err := openFiles(m.dir, old.number+1)
	if err != nil {
		return err
	}
	if p := m.proposal.Swap(nil); p != nil && p.id == saved.Batch {
		defer p.resolve(nil)
	} else {
		p.resolve(errOutcomeUnknown(errors.New("this replica fell behind the log")))
	}
	defer m.lockAll()()
	m.installLocked(f, saved)
	return errors.Join(old.close(), os.RemoveAll(old.dir))
}

func unpackSnapshot(r *bufio.Reader, dir string, db *bbolt.DB) error {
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
	for more := true; more; {
		err := db.Update(func(tx *bbolt.Tx) (err error) {
			more, err = unpackRecords(r, bucketOf(tx, recordsBucket))
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, file := range header.Files {
		if err := unpackFile(r, dir, file); err != nil {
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
