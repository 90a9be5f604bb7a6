package dataset

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// A node's incarnation is the number of times that it has been deleted, which is to say left as the
// subject of no quad. What is kept about an object outside the graph is kept for one incarnation, so
// that the next object with that ID does not inherit it.
//
// Nodes are counted by their hashes, many to a record, so that clearing a large graph writes a
// bounded number of records.
const (
	bucketBytes   = 2
	nodeHashBytes = 10
	counterBytes  = 4
)

// deletionCounts is one record: a list of node hashes, each followed by its count.
type deletionCounts []byte

// locateNode returns the key of the record that counts a node, and the node's hash there.
func locateNode(node rdf.Term) (key string, hash []byte) {
	digest := sha256.Sum256([]byte(node.Key()))
	return deletionKeys + string(digest[:bucketBytes]), digest[bucketBytes:][:nodeHashBytes]
}

// counter returns the bytes of a node's count, or nil.
func (c deletionCounts) counter(hash []byte) []byte {
	for entry := range slices.Chunk(c, nodeHashBytes+counterBytes) {
		if bytes.HasPrefix(entry, hash) {
			return entry[nodeHashBytes:]
		}
	}
	return nil
}

// add raises a node's count, in place.
func (c deletionCounts) add(hash []byte, deletions uint32) deletionCounts {
	if counter := c.counter(hash); counter != nil {
		binary.BigEndian.PutUint32(counter, binary.BigEndian.Uint32(counter)+deletions)
		return c
	}
	return binary.BigEndian.AppendUint32(append(c, hash...), deletions)
}

func incarnationOf(records raftstore.Records, node rdf.Term) (uint32, error) {
	key, hash := locateNode(node)
	record, err := records.Get(key)
	if counter := deletionCounts(record).counter(hash); counter != nil {
		return binary.BigEndian.Uint32(counter), nil
	}
	return 0, err
}

// Incarnation returns how often a node has been deleted, up to the latest commit that the reader knows.
func (r *Reader) Incarnation(node rdf.Term) (uint32, error) {
	return incarnationOf(r.view.Records, node)
}

// Incarnation returns how often a node has been deleted.
func (t *Tx) Incarnation(node rdf.Term) (uint32, error) { return incarnationOf(t.tx.records, node) }

// SetIncarnations makes the counts those of another dataset, of which this one is becoming a copy.
// The transaction's own deletions are then not counted.
func (t *Tx) SetIncarnations(incarnations iter.Seq2[rdf.Term, uint32]) error {
	t.tx.copiesIncarnations = true
	records := map[string]deletionCounts{}
	err := t.tx.records.Scan(deletionKeys, func(record raftstore.Record) error {
		records[record.Key] = nil
		return nil
	})
	for node, count := range incarnations {
		key, hash := locateNode(node)
		records[key] = records[key].add(hash, count)
	}
	for key, record := range records {
		t.tx.putRecord(key, record)
	}
	return err
}

// countDeletions raises the incarnation of each IRI that the transaction deletes.
func (tx *transaction) countDeletions() error {
	if tx.copiesIncarnations {
		return nil
	}
	after := tx.txn.Snapshot()
	deleted := slices.Clone(tx.deletedObjects)
	collect := func(removed iter.Seq[graph.Quad]) {
		last := graph.None
		for q := range removed {
			if q.S != last && q.S.Kind() == rdf.KindIRI && !isAsserted(after, q.S) && isAsserted(tx.before, q.S) {
				deleted = append(deleted, q.S)
			}
			last = q.S
		}
	}
	collect(tx.txn.Changes().Removed())
	if tx.loaded != nil {
		collect(tx.loaded.Removed())
	}
	if len(deleted) == 0 {
		return nil
	}
	slices.Sort(deleted)
	records := map[string]deletionCounts{}
	for _, id := range slices.Compact(deleted) {
		key, hash := locateNode(after.Term(id))
		if records[key] == nil {
			stored, err := tx.records.Get(key)
			if err != nil {
				return err
			}
			records[key] = slices.Clone(stored)
		}
		records[key] = records[key].add(hash, 1)
	}
	for key, record := range records {
		tx.putRecord(key, record)
	}
	return nil
}

// isAsserted reports whether a node is the subject of a quad that is not inferred.
func isAsserted(data *graph.Snapshot, node graph.ID) bool {
	if data.Has(graph.Quad{S: node}) {
		return true
	}
	for q := range data.Match(graph.Quad{S: node, G: graph.AnyNamedGraph}) {
		if data.Term(q.G) != InferredGraph {
			return true
		}
	}
	return false
}
