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

// A nodeHash is the part of a node's hash that names its record, and then the part that is kept there.
type nodeHash [bucketBytes + nodeHashBytes]byte

func hashNode(node rdf.Term) nodeHash {
	digest := sha256.Sum256([]byte(node.Key()))
	return nodeHash(digest[:])
}

// locate returns the key of the record that counts the node, and the node's hash there.
func (h nodeHash) locate() (key string, hash []byte) {
	return deletionKeys + string(h[:bucketBytes]), h[bucketBytes:]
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
	key, hash := hashNode(node).locate()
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
		key, hash := hashNode(node).locate()
		buckets[key] = buckets[key].add(hash, count)
	}
	for key, record := range buckets {
		tx.Put(key, record)
	}
	return err
}

// countDeletions raises the incarnations of some distinct nodes.
func countDeletions(tx *writer.Tx, deleted iter.Seq[nodeHash]) error {
	buckets := map[string]deletionCounts{}
	for node := range deleted {
		key, hash := node.locate()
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
