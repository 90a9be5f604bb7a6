// Package objectversion counts the changes to each object, which give its version, and its deletions,
// which give its incarnation.
//
// An object's version is 1, plus the commits that raised it, plus those that raised all objects. A
// commit raises the nodes that had a type before it and of which it changes a triple. So creating an
// object writes no record. Deleting one does, and the record stays: the object that next has the ID
// starts from a version that no reader has seen.
package objectversion

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"math"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

const (
	// MaxRaised is the most that a commit raises one by one. Past it, it raises them all.
	MaxRaised = 50_000
	// KeptRaises is how many of an object's past versions can be told.
	KeptRaises        = 32
	maxObjectKeyBytes = 512

	objectKeys    = "object/" // by the node's key
	allObjectsKey = objectKeys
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
	for kept := 1; kept < KeptRaises && end < len(earlier); kept++ {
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
		raisedAt, size = binary.Uvarint(r)
		if raisedAt <= commit {
			return count, true
		}
	}
	return 0, count == 0
}

// A Table gives the versions that some records hold.
type Table struct {
	stored raftstore.Records
	all    raises
}

// Open returns the table of some records.
func Open(stored raftstore.Records) (Table, error) {
	all, err := stored.Get(allObjectsKey)
	return Table{stored, all}, err
}

// At returns an object's version as a commit left it, or 0 if that is no longer known.
func (t Table) At(node rdf.Term, commit uint64) (uint64, error) {
	own, err := t.stored.Get(objectKey(node))
	ownCount, ownKnown := raises(own).upTo(commit)
	allCount, allKnown := t.all.upTo(commit)
	if err != nil || !ownKnown || !allKnown {
		return 0, err
	}
	return 1 + ownCount + allCount, nil
}

// At is [Table.At] for a single object.
func At(stored raftstore.Records, node rdf.Term, commit uint64) (uint64, error) {
	t, err := Open(stored)
	if err != nil {
		return 0, err
	}
	return t.At(node, commit)
}

// Latest returns the version of an object in the state that some records belong to.
func Latest(stored raftstore.Records, node rdf.Term) (uint64, error) {
	return At(stored, node, math.MaxUint64)
}

// Raised is the set of objects that a transaction raises.
type Raised struct {
	Tx      *writer.Tx
	objects map[graph.ID]struct{}
}

// Raise raises, once each, the objects that a transaction changes, and a target unless that is zero.
func Raise(tx *writer.Tx, target rdf.Term) (Raised, error) {
	r := Raised{Tx: tx}
	if !target.IsZero() {
		r.note(tx.Data.Intern(target))
	}
	r.noteChanged()
	if r.all() {
		return r, r.raise(allObjectsKey)
	}
	after := tx.Data.Snapshot()
	for object := range r.objects {
		if err := r.raise(objectKey(after.Term(object))); err != nil {
			return r, err
		}
	}
	return r, nil
}

// Any reports whether some object was raised.
func (r *Raised) Any() bool { return len(r.objects) > 0 }

func (r *Raised) all() bool { return len(r.objects) > MaxRaised }

// VersionAfter returns the version that the transaction leaves an object at.
func (r *Raised) VersionAfter(node rdf.Term) (uint64, error) {
	version, err := Latest(r.Tx.Records, node)
	if _, raised := r.objects[r.Tx.Data.Intern(node)]; raised || r.all() {
		version++
	}
	return version, err
}

// noteChanged notes the objects whose triples the transaction changes.
func (r *Raised) noteChanged() {
	rdfType, known := r.Tx.Before.Lookup(vocab.RDFType)
	if !known {
		return
	}
	typed := graph.Quad{P: rdfType, G: graph.UnionGraph}
	wasObject := func(node graph.ID) bool { return r.Tx.Before.Has(graph.Quad{S: node, P: rdfType, G: graph.UnionGraph}) }
	changes := r.Tx.Data.Changes()
	r.noteSubjects(changes.Removed(), wasObject)
	r.noteSubjects(changes.Added(), wasObject)
	if r.Tx.Loaded != nil {
		r.noteLoaded(typed)
	}
}

func (r *Raised) noteLoaded(typed graph.Quad) {
	// A load's subjects come in order, so one seek passes over all the new ones up to the next object.
	objects := r.Tx.Before.Cursor(graph.PSO)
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
	r.noteSubjects(r.Tx.Loaded.Removed(), wasObject)
	// Asking about one object costs as much as passing over some loaded quads.
	const quadsPerObject = 8
	if r.Tx.Before.Count(typed)*quadsPerObject > r.Tx.Commit.Added {
		r.noteSubjects(r.Tx.Loaded.Added(), wasObject)
		return
	}
	after := r.Tx.Data.Snapshot()
	for q := range r.Tx.Before.Match(typed) {
		// An object that lost no quad was added to exactly if it has more of them.
		if about := (graph.Quad{S: q.S, G: graph.UnionGraph}); after.Count(about) != r.Tx.Before.Count(about) && !r.note(q.S) {
			return
		}
	}
}

func (r *Raised) noteSubjects(quads iter.Seq[graph.Quad], wasObject func(graph.ID) bool) {
	last := graph.None
	for q := range quads {
		if q.S != last && wasObject(q.S) && !r.note(q.S) {
			return
		}
		last = q.S
	}
}

// note reports whether it can matter to note more.
func (r *Raised) note(object graph.ID) bool {
	if r.objects == nil {
		r.objects = map[graph.ID]struct{}{}
	}
	r.objects[object] = struct{}{}
	return !r.all()
}

func (r *Raised) raise(key string) error {
	record, err := r.Tx.Records.Get(key)
	if err != nil {
		return fmt.Errorf("raising a version: %w", err)
	}
	r.Tx.Put(key, raises(record).with(r.Tx.Commit.Number))
	return nil
}
