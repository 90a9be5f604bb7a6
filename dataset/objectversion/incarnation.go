package objectversion

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
)

// A node's incarnation is the number of times that it has been deleted, which is to say left as the
// subject of no quad. What is kept about an object outside the graph is kept for one incarnation, so
// that the next object with that ID does not inherit it.
//
// Nodes are counted by their hashes, many to a record, so that clearing a large graph writes a
// bounded number of records.
const (
	deletionKeys = "deletions/" // by the first bytes of a node's hash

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

// Incarnation returns how often a node has been deleted.
func Incarnation(stored raftstore.Records, node rdf.Term) (uint32, error) {
	key, hash := locateNode(node)
	record, err := stored.Get(key)
	if counter := deletionCounts(record).counter(hash); counter != nil {
		return binary.BigEndian.Uint32(counter), nil
	}
	return 0, err
}

// SetIncarnations makes the counts those of another dataset, of which this one is becoming a copy.
func SetIncarnations(tx *writer.Tx, incarnations iter.Seq2[rdf.Term, uint32]) error {
	buckets := map[string]deletionCounts{}
	err := tx.Records.Scan(deletionKeys, func(record raftstore.Record) error {
		buckets[record.Key] = nil
		return nil
	})
	for node, count := range incarnations {
		key, hash := locateNode(node)
		buckets[key] = buckets[key].add(hash, count)
	}
	for key, record := range buckets {
		tx.Put(key, record)
	}
	return err
}

// CountDeletions raises the incarnation of each IRI that a transaction deletes. Those in explicit count
// as deleted even if it makes them again.
func CountDeletions(tx *writer.Tx, explicit []graph.ID) error {
	after, deleted := tx.Data.Snapshot(), slices.Clone(explicit)
	collect := func(removed iter.Seq[graph.Quad]) {
		last := graph.None
		for q := range removed {
			if q.S != last && q.S.Kind() == rdf.KindIRI && !IsAsserted(after, q.S) && IsAsserted(tx.Before, q.S) {
				deleted = append(deleted, q.S)
			}
			last = q.S
		}
	}
	for _, changes := range tx.Changes() {
		collect(changes.Removed())
	}
	if len(deleted) == 0 {
		return nil
	}
	slices.Sort(deleted)
	buckets := map[string]deletionCounts{}
	for _, id := range slices.Compact(deleted) {
		key, hash := locateNode(after.Term(id))
		if buckets[key] == nil {
			stored, err := tx.Records.Get(key)
			if err != nil {
				return err
			}
			buckets[key] = slices.Clone(stored)
		}
		buckets[key] = buckets[key].add(hash, 1)
	}
	for key, record := range buckets {
		tx.Put(key, record)
	}
	return nil
}

// IsAsserted reports whether a node is the subject of a quad that is not inferred.
func IsAsserted(data *graph.Snapshot, node graph.ID) bool {
	if data.Has(graph.Quad{S: node}) {
		return true
	}
	for q := range data.Match(graph.Quad{S: node, G: graph.AnyNamedGraph}) {
		if data.Term(q.G) != rdf.IRI(reason.Graph) {
			return true
		}
	}
	return false
}
