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

// A nodeSet holds nodes by the records that count them.
type nodeSet map[bucket][]nodeHash

type bucket [bucketBytes]byte

func (s nodeSet) has(node nodeHash) bool { return slices.Contains(s[bucket(node[:])], node) }

func (s nodeSet) add(node nodeHash) {
	if !s.has(node) {
		s[bucket(node[:])] = append(s[bucket(node[:])], node)
	}
}

// keys yields the keys of the records that count the nodes.
func (s nodeSet) keys(yield func(string) bool) {
	for b := range s {
		if !yield(deletionKeys + string(b[:])) {
			return
		}
	}
}

// CountDeletions raises the incarnation of each IRI that is deleted.
func (a Affected) CountDeletions(tx *writer.Tx) error {
	if len(a.deleted) == 0 && len(a.amended) == 0 {
		return nil
	}
	// amended has, for each record that an amendment touches, all the deleted nodes that it counts.
	amended := nodeSet{}
	for node, e := range a.amended {
		hash := hashNode(node)
		if e.deleted == a.deleted.has(hash) {
			continue
		}
		b := bucket(hash[:])
		if _, begun := amended[b]; !begun {
			amended[b] = slices.Clone(a.deleted[b])
		}
		if e.deleted {
			amended.add(hash)
		} else {
			amended[b] = slices.DeleteFunc(amended[b], func(other nodeHash) bool { return other == hash })
		}
	}
	return tx.Rewrite(writer.Rewrite{
		Prefix: deletionKeys, Name: a.name, Count: len(a.deleted), Keys: a.deleted.keys, Amended: amended.keys,
		Value: func(key string, old []byte) ([]byte, error) {
			b := bucket([]byte(key[len(deletionKeys):]))
			nodes, isAmended := amended[b]
			if !isAmended {
				nodes = a.deleted[b]
			}
			counts := append(make(deletionCounts, 0, len(old)+len(nodes)*(nodeHashBytes+counterBytes)), old...)
			for _, node := range nodes {
				counts = counts.add(node[bucketBytes:], 1)
			}
			return counts, nil
		},
	})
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
