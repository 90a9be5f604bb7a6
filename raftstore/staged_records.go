package raftstore

import "context"

// StagedRecords are changes to records that are replicated ahead of their batch. That batch puts them on
// top of the records as one layer, in time that does not grow with their number.
type StagedRecords struct {
	ref     stageRef
	changes *layer // nil until a replica that did not stage them has read them
	stage   *Stage // nil on such a replica
}

// StageRecords returns once a quorum holds some changes, which must be in order of key. The caller closes
// the result, and must not modify the changes.
func (s *Shard) StageRecords(ctx context.Context, changes []Record) (*StagedRecords, error) {
	if err := s.awaitCheckpoints(ctx, func(v *View) bool { return v.stagingBacklogged }); err != nil {
		return nil, err
	}
	staged := &StagedRecords{changes: newLayer(), stage: s.NewStage(ctx)}
	var encoded []byte
	for _, change := range changes {
		staged.changes.Load(change.Key, change.Value)
		encoded = change.append(encoded[:0])
		if _, err := staged.stage.Write(encoded); err != nil {
			staged.Close()
			return nil, err
		}
	}
	if err := staged.stage.finish(); err != nil {
		staged.Close()
		return nil, err
	}
	staged.ref = staged.stage.ref
	return staged, nil
}

// HeldBy reports whether a batch on view could commit the records. If not, a new leader has expired them.
func (r *StagedRecords) HeldBy(view *View) bool { return view.stages[r.ref.id].Size == r.ref.size }

// Close leaves the records to be expired, unless a batch has committed them.
func (r *StagedRecords) Close() { r.stage.Close() }

// readRecords reads staged records from their file, unless this replica has them in memory.
func (m *machine) readRecords(staged *StagedRecords) error {
	if staged.changes != nil {
		return nil
	}
	content, err := m.readStage(staged.ref)
	if err != nil {
		return err
	}
	d := &decoder{rest: content}
	staged.changes = newLayer()
	for len(d.rest) > 0 {
		staged.changes.Load(string(d.sized()), d.sized())
	}
	return d.err
}

func (m *machine) commitRecordsLocked(staged *StagedRecords) {
	m.records = m.records.freeze(staged.changes)
	m.unsavedStagedBytes += int(staged.ref.size)
	m.journal.forget()
	m.dropStageLocked(staged.ref.id)
}
