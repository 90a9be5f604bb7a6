package raftstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/lni/dragonboat/v4/statemachine"
)

// maxMissedBytes bounds the memory of a repair. One that goes past it is tried again.
const maxMissedBytes = 256 << 20

// missedEntries are those that a failed replica has been given since its repair began.
type missedEntries struct {
	entries []statemachine.Entry
	bytes   int
}

func (m *missedEntries) add(entries []statemachine.Entry) {
	if m == nil {
		return
	}
	for _, entry := range entries {
		if m.bytes += len(entry.Cmd); m.bytes > maxMissedBytes {
			m.entries = nil
			return
		}
		m.entries = append(m.entries, statemachine.Entry{Index: entry.Index, Cmd: bytes.Clone(entry.Cmd)})
	}
}

// Repair puts a failed replica back in service, with the state that fetch gets from [Shard.Export] on
// another member. An export holds all that was committed before it was asked for, and the entries after it
// are kept meanwhile. So the replica keeps its number, its log and its vote throughout.
func (s *Shard) Repair(ctx context.Context, fetch func(context.Context) (io.ReadCloser, error)) error {
	m := s.machine
	m.receiving.Lock()
	defer m.receiving.Unlock()
	if m.failure() == nil {
		return nil
	}
	if m.status().closed {
		return errStopped()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.running, cancel)()
	m.awaitUnused()
	m.keepMissed(new(missedEntries))
	defer m.keepMissed(nil)
	export, err := fetch(ctx)
	if err != nil {
		return err
	}
	defer export.Close()
	// The barrier keeps the new copy from being ahead of this replica's log.
	f, saved, err := m.receive(export, func() error { return s.barrier(ctx) })
	if err != nil {
		return err
	}
	m.updating.Lock()
	defer m.updating.Unlock()
	if m.missed.bytes > maxMissedBytes {
		return errors.Join(errors.New("too much was written during the repair"), f.close())
	}
	m.replaceFiles(f, saved)
	later := slices.DeleteFunc(m.missed.entries, func(entry statemachine.Entry) bool { return entry.Index <= saved.Applied })
	if len(later) > 0 {
		m.applyAll(later)
	}
	// Reads may begin only now, as Dragonboat takes those entries for applied.
	m.serving.Store(f)
	if f.failure() == nil {
		s.node.repairs.Add(1)
	}
	signal(m.active)
	return f.failure()
}

func (m *machine) keepMissed(missed *missedEntries) {
	m.updating.Lock()
	defer m.updating.Unlock()
	m.missed = missed
}

// awaitUnused returns when the merges and loads that began before the failure have ended. Waiting for them
// while the copies are swapped would hold up Dragonboat's worker, and with it other shards.
func (m *machine) awaitUnused() {
	m.inUse.Lock()
	defer m.inUse.Unlock()
}
