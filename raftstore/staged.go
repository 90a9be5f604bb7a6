package raftstore

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"

	"github.com/onticdb/ontic/internal/durable"
)

// A StageID names a stream of bytes that is replicated in chunks, ahead of the batch that uses it.
type StageID uint64

// A stageRef names a stage and says how long it must be. The zero value names none.
type stageRef struct {
	id   StageID
	size uint64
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
		if err := durable.SyncFile(f.stagedPath(file)); err != nil {
			return err
		}
	}
	return durable.SyncDir(filepath.Join(f.dir, stagedDir))
}

// readStaged checks a staged file and gives its content to read.
func (f *replicaFiles) readStaged(staged stagedFile, read func(io.Reader) error) error {
	file, err := os.Open(f.stagedPath(staged))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.New(castagnoli())
	if _, err := io.CopyN(sum, file, int64(staged.Size)); err != nil || sum.Sum32() != staged.CRC {
		return errors.Join(fmt.Errorf("%s is damaged", file.Name()), err)
	}
	return read(bufio.NewReaderSize(io.NewSectionReader(file, 0, int64(staged.Size)), chunkBytes))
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
	_, err = file.WriteAt(chunk, int64(offset))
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

// holds reports whether the stage, if ref names one, is complete.
func (s *state) holds(ref stageRef) bool { return s.Stages[ref.id].Size == ref.size }

// dropStageLocked forgets a stage. Its file stays until the next checkpoint, as the last may name it.
func (m *machine) dropStageLocked(id StageID) {
	if file, ok := m.state.Stages[id]; ok {
		m.state.Stages = maps.Clone(m.state.Stages)
		delete(m.state.Stages, id)
		m.droppedStages = append(m.droppedStages, file)
	}
}
