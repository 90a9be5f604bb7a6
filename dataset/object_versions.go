package dataset

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"math"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// An object's version is 1, plus the commits that raised it, plus those that raised all objects.
//
// A commit raises the nodes that had a type before it and of which it changes a triple. So creating
// an object writes no record. Deleting one does, and the record stays: the object that next has the ID
// starts from a version that no reader has seen.
const (
	// maxRaisedObjects is the most that a commit raises one by one. Past it, it raises them all.
	maxRaisedObjects = 50_000
	// keptRaises is how many of an object's past versions can be told.
	keptRaises        = 32
	maxObjectKeyBytes = 512
	allObjectsKey     = objectKeys
)

// raises is a record of uvarints: the number of raises, then the commits of the last, newest first.
type raises []byte

func objectKey(node rdf.Term) string {
	if len(node.Key()) > maxObjectKeyBytes {
		digest := sha256.Sum256([]byte(node.Key()))
		return objectKeys + "#" + string(digest[:])
	}
	return objectKeys + node.Key()
}

// with returns the record after one more raise.
func (r raises) with(commit uint64) raises {
	count, size := binary.Uvarint(r)
	earlier, end := r[size:], 0
	for kept := 1; kept < keptRaises && end < len(earlier); kept++ {
		_, size = binary.Uvarint(earlier[end:])
		end += size
	}
	next := binary.AppendUvarint(make(raises, 0, end+8), count+1)
	return append(binary.AppendUvarint(next, commit), earlier[:end]...)
}

// upTo counts the raises up to a commit, unless too many have come since.
func (r raises) upTo(commit uint64) (count uint64, known bool) {
	count, size := binary.Uvarint(r)
	for r = r[size:]; len(r) > 0; r, count = r[size:], count-1 {
		var raisedAt uint64
		if raisedAt, size = binary.Uvarint(r); raisedAt <= commit {
			return count, true
		}
	}
	return 0, count == 0
}

// versionAt returns an object's version as a commit left it, or 0 if that is no longer known.
func versionAt(records raftstore.Records, all raises, node rdf.Term, commit uint64) (uint64, error) {
	own, err := records.Get(objectKey(node))
	ownCount, ownKnown := raises(own).upTo(commit)
	allCount, allKnown := all.upTo(commit)
	if err != nil || !ownKnown || !allKnown {
		return 0, err
	}
	return 1 + ownCount + allCount, nil
}

// objectVersion returns the version of an object in the state that some records belong to.
func objectVersion(records raftstore.Records, node rdf.Term) (uint64, error) {
	all, err := records.Get(allObjectsKey)
	if err != nil {
		return 0, err
	}
	return versionAt(records, all, node, math.MaxUint64)
}

// touched is the set of objects that a transaction raises.
type touched map[graph.ID]struct{}

func (t touched) all() bool { return len(t) > maxRaisedObjects }

// touch raises an object's version even if none of its triples changes.
// An object is raised once in a transaction, whatever else is done to it.
func (tx *transaction) touch(node rdf.Term) {
	tx.changed = true
	tx.note(tx.txn.Intern(node))
}

// versionAfter returns the version that an object will have, going by what is noted as touched.
func (tx *transaction) versionAfter(node rdf.Term) (uint64, error) {
	version, err := objectVersion(tx.records, node)
	if _, raised := tx.touched[tx.txn.Intern(node)]; raised || tx.touched.all() {
		version++
	}
	return version, err
}

// noteTouched notes the objects whose triples the transaction has changed so far.
func (tx *transaction) noteTouched() {
	rdfType, known := tx.before.Lookup(vocab.RDFType)
	if !known {
		return
	}
	typed := graph.Quad{P: rdfType, G: graph.UnionGraph}
	wasObject := func(node graph.ID) bool { return tx.before.Has(graph.Quad{S: node, P: rdfType, G: graph.UnionGraph}) }
	changes := tx.txn.Changes()
	tx.noteSubjects(changes.Removed(), wasObject)
	tx.noteSubjects(changes.Added(), wasObject)
	if tx.loaded != nil {
		tx.noteLoaded(typed)
	}
}

func (tx *transaction) noteLoaded(typed graph.Quad) {
	// A load's subjects come in order, so one seek passes over all the new ones up to the next object.
	objects := tx.before.Cursor(graph.PSO)
	var from, next graph.ID
	wasObject := func(node graph.ID) bool {
		if node < from || node > next {
			objects.SeekRange(typed, node, math.MaxUint64)
			from, next = node, math.MaxUint64
			if q, found := objects.Next(); found {
				next = q.S
			}
		}
		return node == next
	}
	tx.noteSubjects(tx.loaded.Removed(), wasObject)
	// Asking about one object costs as much as passing over some loaded quads.
	const quadsPerObject = 8
	if tx.before.Count(typed)*quadsPerObject > tx.commit.Added {
		tx.noteSubjects(tx.loaded.Added(), wasObject)
		return
	}
	after := tx.txn.Snapshot()
	for q := range tx.before.Match(typed) {
		// An object that lost no quad was added to exactly if it has more of them.
		if about := (graph.Quad{S: q.S, G: graph.UnionGraph}); after.Count(about) != tx.before.Count(about) && !tx.note(q.S) {
			return
		}
	}
}

func (tx *transaction) noteSubjects(quads iter.Seq[graph.Quad], wasObject func(graph.ID) bool) {
	last := graph.None
	for q := range quads {
		if q.S != last && wasObject(q.S) && !tx.note(q.S) {
			return
		}
		last = q.S
	}
}

// note reports whether it can matter to note more.
func (tx *transaction) note(object graph.ID) bool {
	if tx.touched == nil {
		tx.touched = touched{}
	}
	tx.touched[object] = struct{}{}
	return !tx.touched.all()
}

// raiseVersions ends a transaction. Until there is an ontology there are no objects to have versions.
func (tx *transaction) raiseVersions() error {
	if tx.noteTouched(); len(tx.touched) == 0 {
		return nil
	}
	if installed, err := tx.records.Get(installedKey); installed == nil {
		return err
	}
	if err := tx.countDeletions(); err != nil {
		return err
	}
	if tx.touched.all() {
		return tx.raise(allObjectsKey)
	}
	after := tx.txn.Snapshot()
	for object := range tx.touched {
		if err := tx.raise(objectKey(after.Term(object))); err != nil {
			return err
		}
	}
	return nil
}

func (tx *transaction) raise(key string) error {
	record, err := tx.records.Get(key)
	if err != nil {
		return fmt.Errorf("raising a version: %w", err)
	}
	tx.putRecord(key, raises(record).with(tx.commit.Number))
	return nil
}
