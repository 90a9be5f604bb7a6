package crdt

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"

	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/internal/fault"
)

const (
	spacePrefix   = "space/"
	sequenceBytes = 8
)

// A space is one dataset's buckets within a transaction.
type space struct {
	entries *bbolt.Bucket // an entry's key: its sequence number, then its JSON
	changes *bbolt.Bucket // a sequence number: the key of the entry that has it now
	keys    *bbolt.Bucket // the hash of an actor and an idempotency key: the hash of the edit
}

func openSpace(tx *bbolt.Tx, name string) (space, bool) {
	root := tx.Bucket([]byte(spacePrefix + name))
	if root == nil {
		return space{}, false
	}
	return space{root.Bucket([]byte("entries")), root.Bucket([]byte("changes")), root.Bucket([]byte("keys"))}, true
}

func createSpace(tx *bbolt.Tx, name string) (space, error) {
	root, err := tx.CreateBucketIfNotExists([]byte(spacePrefix + name))
	if err != nil {
		return space{}, err
	}
	for _, bucket := range []string{"entries", "changes", "keys"} {
		if _, err := root.CreateBucketIfNotExists([]byte(bucket)); err != nil {
			return space{}, err
		}
	}
	sp, _ := openSpace(tx, name)
	return sp, nil
}

func decodeEntry(stored []byte) (e Entry, err error) {
	if len(stored) < sequenceBytes {
		return e, errors.New("an entry of the convergent store is damaged")
	}
	err = json.Unmarshal(stored[sequenceBytes:], &e)
	return e, err
}

func (sp space) entriesOf(object string) ([]Entry, error) {
	var entries []Entry
	prefix, cursor := objectPrefix(object), sp.entries.Cursor()
	for key, stored := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, stored = cursor.Next() {
		e, err := decodeEntry(stored)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// stored returns the stored version of an entry, or nil.
func (sp space) stored(e *Entry) (*Entry, error) {
	stored := sp.entries.Get(e.key())
	if stored == nil {
		return nil, nil
	}
	old, err := decodeEntry(stored)
	return &old, err
}

// join keeps the later of an entry and the stored one.
func (sp space) join(e *Entry) (changed bool, err error) {
	encoded, err := json.Marshal(e)
	if err != nil {
		return false, err
	}
	key := e.key()
	if stored := sp.entries.Get(key); stored != nil {
		old, err := decodeEntry(stored)
		if err != nil {
			return false, err
		}
		if later, err := supersedes(e.Version(), encoded, &old); err != nil || !later {
			return false, err
		}
		if err := sp.changes.Delete(stored[:sequenceBytes]); err != nil {
			return false, err
		}
	}
	number, err := sp.changes.NextSequence()
	if err != nil {
		return false, err
	}
	stored := append(binary.BigEndian.AppendUint64(nil, number), encoded...)
	return true, errors.Join(sp.changes.Put(stored[:sequenceBytes], key), sp.entries.Put(key, stored))
}

func (sp space) fill(page *Page) error {
	cursor := sp.changes.Cursor()
	number, key := cursor.Seek(binary.BigEndian.AppendUint64(nil, page.Next.Sequence+1))
	for ; number != nil && len(page.Entries) < PageSize; number, key = cursor.Next() {
		e, err := decodeEntry(sp.entries.Get(key))
		if err != nil {
			return err
		}
		page.Entries, page.Next.Sequence = append(page.Entries, e), binary.BigEndian.Uint64(number)
	}
	return nil
}

// claim reports whether an edit is not the repeat of one with the same idempotency key.
func (sp space) claim(actor, key, object string, edit Edit) (fresh bool, err error) {
	if key == "" {
		return true, nil
	}
	encoded, err := json.Marshal(edit)
	if err != nil {
		return false, err
	}
	id, content := sha256.Sum256([]byte(actor+separator+key)), sha256.Sum256(append(objectPrefix(object), encoded...))
	switch earlier := sp.keys.Get(id[:]); {
	case earlier == nil:
		return true, sp.keys.Put(id[:], content[:])
	case bytes.Equal(earlier, content[:]):
		return false, nil
	default:
		return false, fault.New(fault.IdempotencyConflict, "the idempotency key %.80q was used for a different edit", key)
	}
}
