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
	"strconv"

	"github.com/lni/dragonboat/v4/statemachine"
	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/sized"
)

// A snapshot stream is a series of sized fields: the header in JSON, the key and value of each
// record, and an empty key. The content of the header's files follows. Dragonboat checksums it.
// Nothing in it is an absolute path, so a directory that has moved can send one.
type snapshotHeader struct {
	Format int            `json:"format"`
	State  state          `json:"state"`
	Files  []snapshotFile `json:"files"`
}

type snapshotFile struct {
	Path string `json:"path"`
	Size int64  `json:"size"`

	source *os.File
}

// A snapshot holds its files open, so later checkpoints may delete them while it is being sent.
type snapshot struct {
	header  snapshotHeader
	records Records
}

const recordBytesPerTransaction = 16 << 20

// PrepareSnapshot is called between entries, and only for a replica that needs the whole state.
func (m *machine) PrepareSnapshot() (any, error) {
	m.saving.Lock()
	defer m.saving.Unlock()
	if err := m.checkpoint(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, errStopped()
	}
	s := &snapshot{header: snapshotHeader{Format: FormatVersion, State: m.state}, records: m.view.Load().Records}
	if err := s.openFiles(m.files.dir); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *snapshot) openFiles(dir string) (err error) {
	var names []string
	if manifest := s.header.State.Manifest; manifest != nil {
		if names, err = graph.ManifestFiles(manifest); err != nil {
			return err
		}
	}
	for _, name := range names {
		info, err := os.Stat(filepath.Join(dir, graphDir, name))
		if err != nil {
			return err
		}
		s.header.Files = append(s.header.Files, snapshotFile{Path: path.Join(graphDir, name), Size: info.Size()})
	}
	for _, staged := range s.header.State.Stages {
		name := strconv.FormatUint(staged.Name, 10)
		s.header.Files = append(s.header.Files, snapshotFile{Path: path.Join(stagedDir, name), Size: int64(staged.Size)})
	}
	for i, file := range s.header.Files {
		if s.header.Files[i].source, err = os.Open(filepath.Join(dir, file.Path)); err != nil {
			return err
		}
	}
	return nil
}

// verify keeps a file that was damaged after it was opened out of backups and other replicas.
func (s *snapshot) verify() error {
	for _, file := range s.header.Files {
		if path.Dir(file.Path) == graphDir {
			if err := graph.VerifyFile(file.source); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *snapshot) close() {
	for _, file := range s.header.Files {
		_ = file.source.Close() // It was only read.
	}
}

func (*machine) SaveSnapshot(prepared any, w io.Writer, stop <-chan struct{}) error {
	s := prepared.(*snapshot)
	defer s.close()
	if err := s.verify(); err != nil {
		return err
	}
	out := bufio.NewWriterSize(stoppableWriter{w, stop}, chunkBytes)
	header, err := json.Marshal(s.header)
	if err != nil {
		return err
	}
	// A failed write is sticky, so checking a later one or the flush is enough.
	_, _ = out.Write(sized.Append(nil, header))
	err = s.records.Scan("", func(record Record) error {
		_, err := out.Write(sized.Append(sized.Append(out.AvailableBuffer(), record.Key), record.Value))
		return err
	})
	if err != nil {
		return err
	}
	_, _ = out.Write(sized.Append(nil, ""))
	for _, file := range s.header.Files {
		if _, err := io.CopyN(out, file.source, file.Size); err != nil {
			return err
		}
	}
	return out.Flush()
}

type stoppableWriter struct {
	io.Writer
	stop <-chan struct{}
}

func (w stoppableWriter) Write(p []byte) (int, error) {
	select {
	case <-w.stop:
		return 0, statemachine.ErrSnapshotStopped
	default:
		return w.Writer.Write(p)
	}
}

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
		defer p.settle(nil)
	} else {
		p.settle(errOutcomeUnknown(errors.New("this replica fell behind the log")))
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
