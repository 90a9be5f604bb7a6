package sources

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/wire"
)

// keys begins the keys of one source's control records.
type keys string

func keysOf(source string) keys { return keys("source/" + source + "/") }

func (k keys) state() string     { return string(k) + "state" }
func (k keys) held() string      { return string(k) + "held" }
func (k keys) conflicts() string { return string(k) + "conflicts" }

// maxSubjectBytes keeps the keys short.
const maxSubjectBytes = 4096

// A state is the one record that every change to a source's records changes too.
type state struct {
	// Stamp is new each time, so that a sync notices if another has run since it read the records.
	Stamp uint64 `json:"stamp"`
	// Commits counts the syncs that have changed the entries.
	Commits uint64 `json:"commits"`
	// Pages is how many of them the first sync has written (taken.go).
	Pages int `json:"pages,omitempty"`
	// SyncedAt is when the last sync that ended well began to read, and Mapping the hash of its mapping.
	SyncedAt time.Time `json:"syncedAt,omitzero"`
	Mapping  string    `json:"mapping,omitempty"`
	// Polled says why the source's log is not followed.
	Polled string `json:"polled,omitempty"`
	// Tables only grows, as entries refer to it. One that the mapping has ceased to read has -1 rows.
	Tables    []wire.SourceTable `json:"tables,omitempty"`
	Held      int                `json:"held,omitempty"`
	Conflicts int                `json:"conflicts,omitempty"`
	// Failure and Problem are set if the last sync failed.
	Failure wire.SourceState `json:"failure,omitempty"`
	Problem string           `json:"problem,omitempty"`
}

// A getter reads a control record, or returns nil.
type getter func(key string) ([]byte, error)

func read[T any](get getter, key string) (value T, _ error) {
	record, err := get(key)
	if err != nil || record == nil {
		return value, err
	}
	if err := json.Unmarshal(record, &value); err != nil {
		return value, fmt.Errorf("the control record %q is damaged: %w", key, err)
	}
	return value, nil
}

func put[T any](tx *dataset.Tx, key string, value T) error {
	record, err := json.Marshal(value)
	tx.Put(key, record)
	return err
}

// errOvertaken ends a sync whose records another has changed, which takes two changes of leader.
var errOvertaken = errors.New("another member has synced the source meanwhile")

// successor returns a copy of the state, for [follower.replaceState].
func (s state) successor() state {
	s.Stamp, s.Tables = rand.Uint64(), slices.Clone(s.Tables)
	return s
}

// replaceState stores the next state, if the stored one is still the last.
func (f *follower) replaceState(tx *dataset.Tx, last, next state) error {
	k := keysOf(f.name)
	stored, err := read[state](tx.Get, k.state())
	if err != nil {
		return err
	}
	if stored.Stamp != last.Stamp {
		return errOvertaken
	}
	if changed := f.service.config.StateChanged; changed != nil && next.Failure != stored.Failure {
		err = changed(tx, f.dataset, f.actor(), f.name, cmp.Or(next.Failure, wire.SourceCurrent))
	}
	return cmp.Or(err, put(tx, k.state(), next))
}
