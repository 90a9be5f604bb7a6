// Package objectversion counts the changes to each object, which give its version, and its deletions,
// which give its incarnation.
//
// An object's version is 1, plus the commits that raised it, plus those that raised all objects. A
// commit raises the nodes that had a type before it and of which it changes a triple. So creating an
// object writes no record. Deleting one does, and the record stays: the object that next has the ID
// starts from a version that no reader has seen.
package objectversion

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

const (
	// MaxRaised is the most that a commit raises one by one. Past it, it raises them all.
	MaxRaised = 50_000
	// KeptRaises is how many of an object's past versions can be told.
	KeptRaises        = 32
	maxObjectKeyBytes = 512

	objectKeys    = "object/" // by the node's key
	allObjectsKey = objectKeys
	referenceKeys = "raised/"
)

// raises is a record of uvarints: the number of raises, then the commits of the last, newest first.
type raises []byte

// isReference marks a number in raises that is not a commit's, but names the record that holds that.
const isReference = 1 << 63

func referenceKey(reference uint64) string { return referenceKeys + strconv.FormatUint(reference, 36) }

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
func (r raises) upTo(stored raftstore.Records, commit uint64) (count uint64, known bool, _ error) {
	count, size := binary.Uvarint(r)
	for r = r[size:]; len(r) > 0; r, count = r[size:], count-1 {
		var raisedAt uint64
		raisedAt, size = binary.Uvarint(r)
		if raisedAt&isReference != 0 && raisedAt > commit {
			number, err := stored.Get(referenceKey(raisedAt))
			if err != nil {
				return 0, false, err
			}
			raisedAt, _ = binary.Uvarint(number)
		}
		if raisedAt <= commit {
			return count, true, nil
		}
	}
	return 0, count == 0, nil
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
	ownCount, ownKnown, ownErr := raises(own).upTo(t.stored, commit)
	allCount, allKnown, allErr := t.all.upTo(t.stored, commit)
	if err = cmp.Or(err, ownErr, allErr); err != nil || !ownKnown || !allKnown {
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
