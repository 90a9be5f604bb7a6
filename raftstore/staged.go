package raftstore

import (
	"bufio"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/durable"
)

// A StageID names a stream of bytes that is replicated in chunks, ahead of the batch that uses it.
type StageID uint64

// A stageRef names a stage and says how long it must be. The zero value names none.
type stageRef struct {
	id   StageID
	size uint64
}

func appendStageRefs(dst []byte, refs ...stageRef) []byte {
	for _, ref := range refs {
		dst = appendNumbers(dst, uint64(ref.id), ref.size)
	}
	return dst
}

func decodeStageRef(d *decoder) stageRef { return stageRef{StageID(d.number()), d.number()} }

// decodeStageRefs reads to the end.
func decodeStageRefs(d *decoder) (refs []stageRef) {
	for len(d.rest) > 0 && d.err == nil {
		refs = append(refs, decodeStageRef(d))
	}
	return refs
}

// A stagedFile holds the chunks of a stage that have been applied. It is synced at checkpoints; in
// between, the chunks are in the log.
type stagedFile struct {
	// Name is the Raft index of the first chunk. Unlike the stage's ID it cannot come again, even if
	// a copy of that chunk arrives after the stage has gone.
	Name uint64 `json:"name"`
	Size uint64 `json:"size"`
	CRC  uint32 `json:"crc"`
}

func (f *replicaFiles) stagedPath(file stagedFile) string {
	return numbered(filepath.Join(f.dir, stagedDir), file.Name)
}

func (f *replicaFiles) removeStagedExcept(keep map[StageID]stagedFile) error {
	names, err := numberedEntries(filepath.Join(f.dir, stagedDir))
	kept := map[uint64]bool{}
	for _, file := range keep {
		kept[file.Name] = true
	}
	for _, name := range names {
		if !kept[name] {
			err = errors.Join(err, os.Remove(f.stagedPath(stagedFile{Name: name})))
		}
	}
	return err
}

func (f *replicaFiles) syncStaged(stages map[StageID]stagedFile) error {
	if len(stages) == 0 {
		return nil
	}
	for _, file := range stages {
		path := f.stagedPath(file)
		if err := f.node.config.Hook.Do(damage.Sync, path, func() error { return durable.SyncFile(path) }); err != nil {
			return err
		}
	}
	return durable.SyncDir(filepath.Join(f.dir, stagedDir))
}

// readStaged gives a staged file's content to read. What that has made of it may be used only if there
// is no error.
func (f *replicaFiles) readStaged(staged stagedFile, read func(io.Reader) error) error {
	file, err := os.Open(f.stagedPath(staged))
	if err != nil {
		return damage.Unreadable(f.stagedPath(staged), err)
	}
	defer file.Close()
	r := staged.reader(file)
	if err = read(r); errors.Is(err, context.Canceled) {
		return err
	}
	if _, failure := io.Copy(io.Discard, r); failure != nil {
		return failure
	}
	return err
}

func (f *replicaFiles) readLoad(staged stagedFile) (*graph.Load, error) {
	return graph.ReadLoad(func(read func(io.Reader) error) error { return f.readStaged(staged, read) })
}

// readStage returns the content of a stage that the state holds.
func (m *machine) readStage(ref stageRef) ([]byte, error) {
	content := make([]byte, ref.size)
	return content, m.files.readStaged(m.state.Stages[ref.id], func(r io.Reader) error {
		_, err := io.ReadFull(r, content)
		return err
	})
}

func (s stagedFile) copy(w io.Writer, file *os.File) error {
	_, err := io.Copy(w, s.reader(file))
	return err
}

func (s stagedFile) reader(file *os.File) io.Reader {
	return &stagedReader{staged: s, path: file.Name(), content: bufio.NewReader(io.NewSectionReader(file, 0, int64(s.Size)))}
}

// A stagedReader withholds the last bytes of a file that is damaged, and returns an error instead.
type stagedReader struct {
	staged  stagedFile
	path    string
	content io.Reader
	size    uint64
	sum     uint32
}

func (r *stagedReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	r.size, r.sum = r.size+uint64(n), crc32.Update(r.sum, castagnoli(), p[:n])
	switch whole := r.size == r.staged.Size; {
	case whole && r.sum != r.staged.CRC, !whole && errors.Is(err, io.EOF):
		return 0, damage.New(r.path, "it fails its checksum")
	case err != nil && !errors.Is(err, io.EOF):
		return 0, damage.Unreadable(r.path, err)
	default:
		return n, err
	}
}

// applyChunk appends to a stage, and reports whether the stage now holds the chunk. It does not if
// the stage has expired.
func (m *machine) applyChunk(index uint64, id StageID, offset uint64, chunk []byte) (bool, error) {
	staged, exists := m.state.Stages[id]
	if offset != staged.Size {
		return offset < staged.Size, nil
	}
	if !exists {
		staged.Name = index
	}
	file, err := os.OpenFile(m.files.stagedPath(staged), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return false, err
	}
	err = m.node.config.Hook.Do(damage.Write, file.Name(), func() error {
		_, err := file.WriteAt(chunk, int64(offset))
		return err
	})
	if err = errors.Join(err, file.Close()); err != nil {
		return false, err
	}
	staged.Size += uint64(len(chunk))
	staged.CRC = crc32.Update(staged.CRC, castagnoli(), chunk)
	stages := map[StageID]stagedFile{}
	maps.Copy(stages, m.state.Stages)
	stages[id] = staged

	m.mu.Lock()
	defer m.mu.Unlock()
	m.state.Stages, m.state.Applied = stages, index
	m.publishLocked()
	return true, nil
}

// holds reports whether all the stages that some refs name are complete.
func (s *state) holds(refs ...stageRef) bool {
	return !slices.ContainsFunc(refs, func(ref stageRef) bool { return s.Stages[ref.id].Size != ref.size })
}

// dropStageLocked forgets a stage. Its file stays until the next checkpoint, as the last may name it.
func (m *machine) dropStageLocked(id StageID) {
	if file, ok := m.state.Stages[id]; ok {
		m.state.Stages = maps.Clone(m.state.Stages)
		delete(m.state.Stages, id)
		m.droppedStages = append(m.droppedStages, file)
	}
}
