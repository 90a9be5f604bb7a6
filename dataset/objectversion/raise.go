package objectversion

import (
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Affected is the objects that a transaction changes, and the IRIs that it deletes. It holds no IDs, so
// it can be found on one state and used on a later one. The zero value is empty.
type Affected struct {
	// name tells these from the sets that were found at another time.
	name    uint64
	changed map[string]struct{} // by the keys of their records. It stops growing past MaxRaised.
	deleted nodeSet
	// amended overrides those for some nodes, so that an update need not copy them.
	amended map[rdf.Term]effect
}

// An effect is what a transaction does to one node.
type effect struct{ changed, deleted bool }

// Find returns what a transaction affects.
func Find(tx *writer.Tx) Affected {
	f := finder{Affected: Affected{name: rand.Uint64()}, tx: tx, after: tx.Data.Snapshot()}
	f.findChanged()
	for _, changes := range tx.Changes() {
		f.findDeleted(changes.Removed())
	}
	return f.Affected
}

// Update returns what a transaction affects, given that it is the one that a was found for, but on a
// state in which some quads have changed since.
func (a Affected) Update(tx *writer.Tx, since []rdf.Quad) Affected {
	after, amended := tx.Data.Snapshot(), make(map[rdf.Term]effect, len(a.amended))
	for _, q := range since {
		if _, done := amended[q.S]; done {
			continue
		}
		var now effect
		if node, known := tx.Before.Lookup(q.S); known {
			now = effect{isObject(tx.Before, node) && !sameDescription(tx.Before, after, node), isDeleted(tx.Before, after, node)}
		}
		amended[q.S] = now
	}
	for node, earlier := range a.amended {
		if _, done := amended[node]; !done {
			amended[node] = earlier
		}
	}
	maps.DeleteFunc(amended, func(node rdf.Term, now effect) bool { return now == a.found(node) })
	a.amended = amended
	return a
}

// With returns a with a target that counts as changed, unless that is zero, and with some nodes that
// count as deleted even if the transaction makes them again.
func (a Affected) With(target rdf.Term, deleted []rdf.Term) Affected {
	if target.IsZero() && len(deleted) == 0 || len(deleted) == 0 && a.raises(target) {
		return a
	}
	earlier := a
	a.amended = map[rdf.Term]effect{}
	maps.Copy(a.amended, earlier.amended)
	for _, node := range deleted {
		a.amended[node] = effect{changed: earlier.raises(node), deleted: true}
	}
	if !target.IsZero() {
		a.amended[target] = effect{changed: true, deleted: a.effectOn(target).deleted}
	}
	return a
}

func (a Affected) found(node rdf.Term) (e effect) {
	_, e.changed = a.changed[objectKey(node)]
	if len(a.deleted) > 0 {
		e.deleted = a.deleted.has(hashNode(node))
	}
	return e
}

func (a Affected) effectOn(node rdf.Term) effect {
	if e, amended := a.amended[node]; amended {
		return e
	}
	return a.found(node)
}

func (a Affected) all() bool { return len(a.changed) > MaxRaised }

func (a Affected) raises(node rdf.Term) bool { return a.all() || a.effectOn(node).changed }

// Raise raises the version of each object that is changed, and reports whether there is any.
func (a Affected) Raise(tx *writer.Tx) (raised bool, _ error) {
	if a.all() {
		return true, raise(tx, allObjectsKey)
	}
	var amended map[string]bool
	if len(a.amended) > 0 {
		amended = make(map[string]bool, len(a.amended))
	}
	for node, e := range a.amended {
		amended[objectKey(node)] = e.changed
	}
	if len(a.changed) > writer.MaxUnstagedRecords {
		return a.raiseMany(tx, amended)
	}
	for key := range a.changedKeys(amended) {
		if err := raise(tx, key); err != nil {
			return false, err
		}
		raised = true
	}
	return raised, nil
}

// raiseMany has the records staged, before the commit has a number. So they refer to another that holds it.
func (a Affected) raiseMany(tx *writer.Tx, amended map[string]bool) (raised bool, _ error) {
	for range a.changedKeys(amended) {
		raised = true
		break
	}
	reference := a.name | isReference
	if raised {
		tx.Put(referenceKey(reference), binary.AppendUvarint(nil, tx.Commit.Number))
	}
	return raised, tx.Rewrite(writer.Rewrite{
		Prefix: objectKeys, Name: a.name, Count: len(a.changed), Keys: maps.Keys(a.changed), Amended: maps.Keys(amended),
		Value: func(key string, old []byte) ([]byte, error) {
			changed, isAmended := amended[key]
			if !isAmended {
				_, changed = a.changed[key]
			}
			if !changed {
				return old, nil
			}
			return raises(old).with(reference), nil
		},
	})
}

// changedKeys yields the keys of the changed objects' records, given the amendments by those keys.
func (a Affected) changedKeys(amended map[string]bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range a.changed {
			if _, isAmended := amended[key]; !isAmended && !yield(key) {
				return
			}
		}
		for key, changed := range amended {
			if changed && !yield(key) {
				return
			}
		}
	}
}

// VersionAfter returns the version that an object is left at, given the records from before.
func (a Affected) VersionAfter(stored raftstore.Records, node rdf.Term) (uint64, error) {
	version, err := Latest(stored, node)
	if a.raises(node) {
		version++
	}
	return version, err
}

func raise(tx *writer.Tx, key string) error {
	record, err := tx.Records.Get(key)
	if err != nil {
		return fmt.Errorf("raising a version: %w", err)
	}
	tx.Put(key, raises(record).with(tx.Commit.Number))
	return nil
}

func isObject(data *graph.Snapshot, node graph.ID) bool {
	rdfType, known := data.Lookup(vocab.RDFType)
	return known && data.Has(graph.Quad{S: node, P: rdfType, G: graph.UnionGraph})
}

func isDeleted(before, after *graph.Snapshot, node graph.ID) bool {
	return node.Kind() == rdf.KindIRI && !IsAsserted(after, node) && IsAsserted(before, node)
}

func sameDescription(a, b *graph.Snapshot, node graph.ID) bool {
	for _, g := range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		about := graph.Quad{S: node, G: g}
		if a.Count(about) != b.Count(about) || !slices.Equal(slices.Collect(a.Match(about)), slices.Collect(b.Match(about))) {
			return false
		}
	}
	return true
}
