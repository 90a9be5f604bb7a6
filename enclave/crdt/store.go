package crdt

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/enclave/hlc"
)

const (
	metaBucket    = "meta"
	replicaKey    = "replica"
	replicaLength = 16 // 80 random bits
	lockTimeout   = time.Second
)

// A Store is one member's copy of the state, on its own disk. It is safe for concurrent use. Each
// dataset has a space in it, under a name of the caller's choosing.
type Store struct {
	db            *bbolt.DB
	site, replica string
	wall          func() time.Time
}

// Open opens or creates the store of a member of a site. A new file is a new replica, so a member
// that lost its disk cannot overwrite what it contributed before.
func Open(path, site string, wall func() time.Time) (*Store, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockTimeout})
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	s := &Store{db: db, site: site, wall: wall}
	err = db.Update(func(tx *bbolt.Tx) error {
		meta, err := tx.CreateBucketIfNotExists([]byte(metaBucket))
		if err != nil {
			return err
		}
		if s.replica = string(meta.Get([]byte(replicaKey))); s.replica == "" {
			s.replica = strings.ToLower(rand.Text()[:replicaLength])
		}
		return meta.Put([]byte(replicaKey), []byte(s.replica))
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

// Revision returns a text that is different after any change to the store.
func (s *Store) Revision() (revision string, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		revision = fmt.Sprint(s.replica, "/", tx.ID())
		return nil
	})
	return revision, err
}

// update runs a change with the clock, whose last stamp is the sequence of the meta bucket: it
// reaches the disk with what it stamped.
func (s *Store) update(name string, change func(space, *hlc.Clock) error) error {
	return s.db.Update(func(tx *bbolt.Tx) error {
		sp, err := createSpace(tx, name)
		if err != nil {
			return err
		}
		meta := tx.Bucket([]byte(metaBucket))
		clock := &hlc.Clock{Wall: s.wall, Last: hlc.Stamp(meta.Sequence())}
		if err := change(sp, clock); err != nil {
			return err
		}
		return meta.SetSequence(uint64(clock.Last))
	})
}

// view calls read unless the space has never been written.
func (s *Store) view(name string, read func(space) error) error {
	return s.db.View(func(tx *bbolt.Tx) error {
		if sp, ok := openSpace(tx, name); ok {
			return read(sp)
		}
		return nil
	})
}

// State returns an object's tags, notes and counters.
func (s *Store) State(name, object string) (State, error) {
	var entries []Entry
	err := s.view(name, func(sp space) (err error) {
		entries, err = sp.entriesOf(object)
		return err
	})
	return s.stateOf(entries), err
}

// Edit makes an actor's edit durable and returns the state that it leaves. If key is not empty and
// this store has had the actor's edit with that key, the edit is not made again.
func (s *Store) Edit(name, object, actor, key string, edit Edit) (state State, err error) {
	if err := checkEdit(edit); err != nil {
		return State{}, err
	}
	err = s.update(name, func(sp space, clock *hlc.Clock) error {
		known, err := sp.entriesOf(object)
		if err != nil {
			return err
		}
		state = s.stateOf(known)
		if fresh, err := sp.claim(actor, key, object, edit); err != nil || !fresh {
			return err
		}
		for _, e := range entriesOfEdit(edit, object, Writer{s.site, s.replica, actor}, clock.Tick(), known) {
			if err := e.check(); err != nil {
				return err
			}
			if _, err := sp.join(e); err != nil {
				return err
			}
		}
		before := countNames(state)
		known, err = sp.entriesOf(object)
		if state = s.stateOf(known); countNames(state) > max(MaxNames, before) {
			return errTooMany()
		}
		return err
	})
	return state, err
}

// A Cursor is a place in the order in which one store learnt of changes. Zero is the beginning.
type Cursor struct {
	Replica  string `json:"replica"`
	Sequence uint64 `json:"sequence"`
}

// A Page is some entries, and where the next begin. An empty one is the last.
type Page struct {
	Entries []Entry `json:"entries"`
	Next    Cursor  `json:"next"`
}

// PageSize is the most entries that a page holds.
const PageSize = 1000

// Since returns entries that changed after a cursor. A cursor of another store is the beginning.
func (s *Store) Since(name string, after Cursor) (Page, error) {
	page := Page{Next: after}
	if after.Replica != s.replica {
		page.Next = Cursor{Replica: s.replica}
	}
	err := s.view(name, func(sp space) error { return sp.fill(&page) })
	return page, err
}

// Each visits every entry of a space. One that changes meanwhile may be visited again.
func (s *Store) Each(name string, visit func(*Entry) error) error {
	for after := (Cursor{}); ; {
		page, err := s.Since(name, after)
		if err != nil || len(page.Entries) == 0 {
			return err
		}
		for i := range page.Entries {
			if err := visit(&page.Entries[i]); err != nil {
				return err
			}
		}
		after = page.Next
	}
}

// Forget deletes the entries of a space that pass a test, which must be of entries that can never
// count again: a peer that still has one may send it back.
func (s *Store) Forget(name string, obsolete func(*Entry) bool) error {
	var keys [][]byte
	err := s.Each(name, func(e *Entry) error {
		if obsolete(e) {
			keys = append(keys, e.key())
		}
		return nil
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	return s.update(name, func(sp space, _ *hlc.Clock) error {
		for _, key := range keys {
			if stored := sp.entries.Get(key); len(stored) >= sequenceBytes {
				if err := errors.Join(sp.changes.Delete(stored[:sequenceBytes]), sp.entries.Delete(key)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Spaces returns the names of the spaces that have been written.
func (s *Store) Spaces() (names []string, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(bucket []byte, _ *bbolt.Bucket) error {
			if name, ok := strings.CutPrefix(string(bucket), spacePrefix); ok {
				names = append(names, name)
			}
			return nil
		})
	})
	return names, err
}

// Drop deletes a space.
func (s *Store) Drop(name string) error {
	return s.db.Update(func(tx *bbolt.Tx) error { return tx.DeleteBucket([]byte(spacePrefix + name)) })
}
