package raftstore

import (
	"bytes"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/sized"
)

// A log entry is a number for its kind, then:
//
//	entryBatch        parent id batch
//	entryStagedBatch  parent id stage size     the batch is the content of the stage
//	entryChunk        stage offset bytes
//	entrySeal         stage size ...           the stages are a whole load and its supplements, which replicas may build
//
// A batch applies only if its parent is the ID of the last batch applied. IDs are random, since
// after a change of leader two different batches can be the nth. The same check makes it harmless
// to propose an entry twice.
const (
	entryBatch = iota + 1
	entryStagedBatch
	entryChunk
	entrySeal
)

// maxEntryBytes bounds an entry, as a large one delays heartbeats until the leader is deposed.
// Dragonboat's MaxInMemLogSize stays unset: it would also refuse writes while one follower lags.
const maxEntryBytes = 2 << 20

// A Batch is the effects of some transactions, applied together or not at all.
type Batch struct {
	Effects []Effect
	// Load, if set, belongs to the commit of the first effect, and comes before its patch.
	Load *PreparedLoad
	// Staged records come before those of the effects.
	Staged []*StagedRecords
	// KeepFrom is the oldest commit that must stay readable. History before it is dropped.
	KeepFrom uint64
	// Expire lists stages to delete.
	Expire []StageID

	// loadStages hold the streams of Load and of its supplements.
	loadStages []stageRef
	// id and files are set when the batch is proposed.
	id    uint64
	files *replicaFiles
}

// An Effect is the outcome of one transaction.
type Effect struct {
	// Commit is nil if only records change.
	Commit *Commit
	// Patch is the change to the graph, as by [graph.Txn.AppendPatch].
	Patch []byte
	// Txn is the transaction that made Patch, begun on the state that the effects before it leave.
	// The proposing replica publishes it as it is.
	Txn     *graph.Txn
	Records []Record
}

// Size estimates the bytes that the effect adds to an entry.
func (e *Effect) Size() int {
	const commitBytes = 64
	size := commitBytes + len(e.Patch)
	for _, record := range e.Records {
		size += record.size()
	}
	return size
}

func (b *Batch) size() int {
	size := 0
	for i := range b.Effects {
		size += b.Effects[i].Size()
	}
	return size
}

// append encodes the batch. It starts with the stage of its load, or the zero stageRef. It ends with those of its
// records and, if the load has supplements, with the zero stageRef and theirs.
func (b *Batch) append(dst []byte) []byte {
	var load stageRef
	if len(b.loadStages) > 0 {
		load = b.loadStages[0]
	}
	dst = appendNumbers(appendStageRefs(dst, load), b.KeepFrom, uint64(len(b.Expire)))
	for _, id := range b.Expire {
		dst = appendNumbers(dst, uint64(id))
	}
	dst = appendNumbers(dst, uint64(len(b.Effects)))
	for _, effect := range b.Effects {
		dst = appendFlag(dst, effect.Commit != nil)
		if effect.Commit != nil {
			dst = sized.Append(effect.Commit.append(dst), effect.Patch)
		}
		dst = appendNumbers(dst, uint64(len(effect.Records)))
		for _, record := range effect.Records {
			dst = record.append(dst)
		}
	}
	for _, staged := range b.Staged {
		dst = appendStageRefs(dst, staged.ref)
	}
	if len(b.loadStages) > 1 {
		dst = appendStageRefs(appendStageRefs(dst, stageRef{}), b.loadStages[1:]...)
	}
	return dst
}

// decodeBatch returns a batch that shares no memory with data. Its staged records are still to be read.
func decodeBatch(data []byte) (*Batch, error) {
	d := &decoder{rest: data}
	load := decodeStageRef(d)
	b := &Batch{KeepFrom: d.number()}
	for range d.count() {
		b.Expire = append(b.Expire, StageID(d.number()))
	}
	for range d.count() {
		var effect Effect
		if d.flag() {
			effect.Commit, effect.Patch = new(decodeCommit(d)), bytes.Clone(d.sized())
		}
		for range d.count() {
			effect.Records = append(effect.Records, Record{string(d.sized()), bytes.Clone(d.sized())})
		}
		b.Effects = append(b.Effects, effect)
	}
	refs := decodeStageRefs(d)
	for ; len(refs) > 0 && refs[0].id != 0; refs = refs[1:] {
		b.Staged = append(b.Staged, &StagedRecords{ref: refs[0]})
	}
	if load.id != 0 {
		b.loadStages = append([]stageRef{load}, refs[min(1, len(refs)):]...)
	}
	return b, d.err
}
