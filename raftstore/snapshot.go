package raftstore

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path"
	"strconv"

	"github.com/lni/dragonboat/v4/statemachine"

	"github.com/onticdb/ontic/internal/damage"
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

	// copy writes the content, and fails if that is damaged.
	copy func(io.Writer) error
}

// A snapshot is a checkpoint that is being sent. Later checkpoints may go on meanwhile.
type snapshot struct {
	*storedCheckpoint
	header snapshotHeader
	staged []*os.File
}

// PrepareSnapshot is called between entries, and only for a replica that needs the whole state. It leaves
// any failure to SaveSnapshot, where Dragonboat also ends the transfer.
func (m *machine) PrepareSnapshot() (any, error) {
	s, err := m.openSnapshot()
	if err != nil {
		return err, nil
	}
	return s, nil
}

// SaveSnapshot reports every failure as an abort, since any other error would end the process.
func (m *machine) SaveSnapshot(prepared any, w io.Writer, stop <-chan struct{}) error {
	err, _ := prepared.(error)
	if s, ok := prepared.(*snapshot); ok {
		err = s.send(stoppableWriter{w, stop})
	}
	if err != nil {
		if shard := m.node.running(m.shard); shard != nil {
			shard.KeepAwake() // Only the answer to a heartbeat makes the leader try again.
		}
		m.node.config.Logger.Debug("a snapshot was not sent", "folder", m.dir, "error", err)
		return statemachine.ErrSnapshotAborted
	}
	return nil
}

// openSnapshot must be called between entries.
func (m *machine) openSnapshot() (*snapshot, error) {
	m.saving.Lock()
	defer m.saving.Unlock()
	if err := m.checkpoint(); err != nil {
		return nil, err
	}
	c, err := m.lastCheckpoint()
	if err != nil {
		return nil, err
	}
	s := &snapshot{storedCheckpoint: c, header: snapshotHeader{Format: FormatVersion, State: c.state}}
	for _, file := range c.graph {
		s.header.Files = append(s.header.Files, snapshotFile{path.Join(graphDir, file.Name()), int64(file.Size()), file.Verify})
	}
	for _, staged := range c.state.Stages {
		file, err := os.Open(c.files.stagedPath(staged))
		if err != nil {
			s.close()
			return nil, c.files.failIfUnsafe(damage.Unreadable(c.files.stagedPath(staged), err))
		}
		s.staged = append(s.staged, file)
		name := path.Join(stagedDir, strconv.FormatUint(staged.Name, 10))
		s.header.Files = append(s.header.Files, snapshotFile{name, int64(staged.Size), func(w io.Writer) error { return staged.copy(w, file) }})
	}
	return s, nil
}

func (s *snapshot) close() {
	for _, file := range s.staged {
		_ = file.Close() // It was only read.
	}
	s.release()
}

// send writes the stream and closes the snapshot.
func (s *snapshot) send(w io.Writer) error {
	defer s.close()
	return s.files.failIfUnsafe(s.write(bufio.NewWriterSize(w, chunkBytes)))
}

// write verifies the files before it begins, so that another member can still be asked, and again as it
// copies them. A stream that meets damage is cut short, and no reader takes such a stream.
func (s *snapshot) write(out *bufio.Writer) error {
	for _, file := range s.header.Files {
		if err := file.copy(io.Discard); err != nil {
			return err
		}
	}
	header, err := json.Marshal(s.header)
	if err != nil {
		return err
	}
	// A failed write is sticky, so checking a later one or the flush is enough.
	_, _ = out.Write(sized.Append(nil, header))
	err = s.scanRecords(func(record Record) error {
		_, err := out.Write(record.append(out.AvailableBuffer()))
		return err
	})
	if err != nil {
		return err
	}
	_, _ = out.Write(sized.Append(nil, ""))
	for _, file := range s.header.Files {
		if err := file.copy(out); err != nil {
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
