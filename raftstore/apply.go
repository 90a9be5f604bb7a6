package raftstore

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
)

// chunkHeld is the result of a chunk entry that is in its stage.
const chunkHeld = 1

func (m *machine) apply(index uint64, entry []byte) (result uint64, err error) {
	d := &decoder{rest: entry}
	switch kind := d.number(); kind {
	case entryChunk:
		id, offset := StageID(d.number()), d.number()
		if d.err != nil {
			return 0, d.err
		}
		held, err := m.applyChunk(index, id, offset, d.rest)
		if held {
			result = chunkHeld
		}
		return result, err
	case entrySeal:
		if stages := decodeStageRefs(d); d.err == nil && len(stages) > 0 && m.applySeal(stages) {
			result = chunkHeld
		}
		return result, d.err
	case entryBatch, entryStagedBatch:
		e := batchEntry{index: index, parent: d.number(), id: d.number()}
		if kind == entryStagedBatch {
			e.stage = decodeStageRef(d)
		}
		e.body = d.rest
		if d.err != nil {
			return 0, d.err
		}
		return 0, m.applyBatch(e)
	default:
		return 0, fmt.Errorf("unknown kind of entry %d", kind)
	}
}

// A batchEntry is a log entry whose batch is in body or in stage.
type batchEntry struct {
	index, parent, id uint64
	stage             stageRef
	body              []byte
}

func (m *machine) applyBatch(e batchEntry) error {
	own := m.claimProposal(e.id)
	err := damage.Catch(func() error { return m.applyClaimed(e, own) })
	if err != nil {
		own.resolve(errOutcomeUnknown(m.files.fail(err)))
	}
	return err
}

// applyClaimed resolves the proposal, unless it fails.
func (m *machine) applyClaimed(e batchEntry, own *proposal) error {
	if e.parent != m.state.Batch || !m.state.holds(e.stage) {
		own.resolve(ErrConflict)
		return nil
	}
	batch, err := m.batchOf(e, own)
	if err != nil {
		return err
	}
	if !m.state.holds(batch.loadStages...) || slices.ContainsFunc(batch.Staged, func(r *StagedRecords) bool { return !m.state.holds(r.ref) }) {
		own.resolve(ErrConflict)
		return nil
	}
	if own == nil {
		// This replica's own proposal, if it has one, has lost. Saying so first lets its proposer
		// close a prepared load, which this batch may have to wait for.
		m.proposal.Swap(nil).resolve(ErrConflict)
	}
	for _, staged := range batch.Staged {
		if err := m.readRecords(staged); err != nil {
			return err
		}
	}
	var load *graph.Prepared
	if batch.Load != nil {
		load = batch.Load.Prepared
	} else if len(batch.loadStages) > 0 {
		if load, err = m.takeLoad(batch.loadStages); err != nil {
			return err
		}
		defer load.Close()
	}
	if err := m.commit(e, batch, load, own.recordsAhead()); err != nil {
		return err
	}
	own.resolve(nil)
	if own != nil && len(batch.Effects) == 1 {
		// A lone writer's answer would otherwise wait on this thread for Dragonboat's work after an entry.
		runtime.Gosched()
	}
	m.discardExpiredPrebuild()
	return nil
}

// batchOf returns an entry's batch: on the replica that proposed it, the very one it evaluated.
func (m *machine) batchOf(e batchEntry, own *proposal) (*Batch, error) {
	if own != nil && own.files == m.files {
		return own.batch, nil
	}
	if e.stage.id != 0 {
		var err error
		if e.body, err = m.readStage(e.stage); err != nil {
			return nil, err
		}
	}
	return decodeBatch(e.body)
}

func (m *machine) commit(e batchEntry, batch *Batch, load *graph.Prepared, ahead *recordsAhead) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	// The files fail before the lock is released, or a checkpoint could take half a batch.
	return m.files.guard(func() error { return m.commitLocked(e, batch, load, ahead) })
}

func (m *machine) commitLocked(e batchEntry, batch *Batch, load *graph.Prepared, ahead *recordsAhead) error {
	set := m.setRecordLocked
	if ahead != nil && ahead.before == m.published {
		m.records.recent, set = ahead.after, m.countRecordLocked
	}
	for _, staged := range batch.Staged {
		m.commitRecordsLocked(staged)
	}
	for i, effect := range batch.Effects {
		var retained string
		if i == 0 && load != nil {
			retained = load.Commit()
		}
		if err := m.commitPatchLocked(effect); err != nil {
			return err
		}
		if effect.Commit != nil {
			m.state.Head = *effect.Commit
		}
		effect.eachRecord(retained, set)
	}
	if err := m.dropHistoryLocked(batch.KeepFrom); err != nil {
		return err
	}
	for _, ref := range batch.loadStages {
		m.dropStageLocked(ref.id)
	}
	for _, id := range append([]StageID{e.stage.id}, batch.Expire...) {
		m.dropStageLocked(id)
	}
	m.state.Batch, m.state.Applied = e.id, e.index
	m.publishLocked()
	return nil
}

func (m *machine) commitPatchLocked(effect Effect) error {
	if len(effect.Patch) == 0 {
		return nil
	}
	txn := effect.Txn
	if txn == nil {
		current := m.files.graph.Snapshot()
		defer current.Release()
		txn = current.Begin()
		if err := txn.ApplyPatch(effect.Patch); err != nil {
			return err
		}
	}
	m.files.graph.Commit(txn)
	return nil
}

func (m *machine) setRecordLocked(record Record) {
	m.records.recent.Set(record.Key, record.Value)
	m.countRecordLocked(record)
}

func (m *machine) countRecordLocked(record Record) {
	m.journal.add(record.Key, m.longJournals.Load() > 0)
	m.unsavedRecordBytes += record.size()
}
