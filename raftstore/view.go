package raftstore

import (
	"sync/atomic"

	"github.com/onticdb/ontic/graph"
)

// A View is the immutable state of a shard after some entry of its log.
type View struct {
	// Graph is valid until the view is released. Its own Release does nothing.
	Graph   *graph.Snapshot
	Records Records
	// Head is the latest commit, and Oldest the number of the earliest that can still be read.
	Head   Commit
	Oldest uint64

	batch   uint64
	journal journal
	stages  map[StageID]stagedFile
	// backlogged says that checkpoints lag too far for any write, and stagingBacklogged for staged records.
	backlogged, stagingBacklogged bool

	files      *replicaFiles
	pin        *graph.Snapshot
	holders    atomic.Int64
	superseded chan struct{}
}

// Retain adds a holder, who must call Release.
func (v *View) Retain() { v.holders.Add(1) }

// Release gives up a hold on the view.
func (v *View) Release() {
	if v.holders.Add(-1) == 0 {
		v.pin.Release()
	}
}

// Superseded is closed once the shard has a newer view, or has stopped.
func (v *View) Superseded() <-chan struct{} { return v.superseded }

// Same reports whether no batch was applied between two views.
func (v *View) Same(other *View) bool { return v.batch == other.batch }

// EndsWith reports whether a batch that this replica has proposed is the last in the view, and was applied
// to the files that it was evaluated on.
func (v *View) EndsWith(b *Batch) bool { return v.batch == b.id && v.files == b.files }

// Stages counts the streams that are staged and not yet used or expired.
func (v *View) Stages() int { return len(v.stages) }

// acquire returns the current view without taking a lock.
func (m *machine) acquire() (*View, error) {
	if err := m.failure(); err != nil {
		return nil, err
	}
	for {
		v := m.view.Load()
		if v == nil {
			return nil, errStopped()
		}
		if holders := v.holders.Load(); holders > 0 && v.holders.CompareAndSwap(holders, holders+1) {
			v.files.graph.Recheck()
			return v, nil
		}
	}
}

func (m *machine) publishLocked() {
	pin := m.files.graph.Snapshot()
	v := &View{
		Graph:             pin.Begin().Snapshot(),
		Records:           m.records,
		Head:              m.state.Head,
		Oldest:            m.state.Oldest,
		batch:             m.state.Batch,
		journal:           m.journal,
		stages:            m.state.Stages,
		backlogged:        m.files.graph.Unsaved() > graph.UnsavedCap || m.unsavedRecordBytes > unsavedRecordCap(m.node.memory),
		stagingBacklogged: m.unsavedStagedBytes > unsavedRecordCap(m.node.memory),
		files:             m.files,
		pin:               pin,
		superseded:        make(chan struct{}),
	}
	v.Retain()
	m.published, m.records.recent = m.records.recent, m.records.recent.Copy()
	m.replaceView(v)
}

func (m *machine) replaceView(v *View) {
	if old := m.view.Swap(v); old != nil {
		close(old.superseded)
		old.Release()
	}
}
