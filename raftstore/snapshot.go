package raftstore

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/lni/dragonboat/v4/statemachine"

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

func (s *snapshot) openFiles(dir string) error {
	names, err := graph.ManifestFiles(s.header.State.Manifest)
	if err != nil {
		return err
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
