package enclave

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/onticdb/ontic/dataset"
)

// The keys of control records, and the prefixes of their families. Values are JSON.
const (
	// At an enclave:
	installationKey = "enclave/bundle"
	logKeys         = "enclave/log/"     // by time of commit: the actions whose changes are only local
	settledKeys     = "enclave/settled/" // newest first: those that were refused, or that a snapshot holds
	headKeys        = "enclave/head/"    // by object: the last logged action that changed it
	lastSettledKeys = "enclave/last/"    // by object: the last settled action that changed it
	lineageKeys     = "enclave/lineage/" // by the ID of a snapshot's commit

	// At the core:
	fateKeys    = "enclave/fate/"    // by enclave, then action
	waitingKeys = "enclave/waiting/" // by enclave, then time: the actions that cannot be judged yet
	briefedKeys = "enclave/briefed/" // by number: the ID of a commit of which a snapshot was sent
)

// load returns a record, or nil if there is none.
func load[T any](get func(key string) ([]byte, error), key string) (*T, error) {
	data, err := get(key)
	if err != nil || data == nil {
		return nil, err
	}
	return decode[T](key, data)
}

func decode[T any](key string, data []byte) (*T, error) {
	value := new(T)
	if err := json.Unmarshal(data, value); err != nil {
		return nil, fmt.Errorf("the control record %q is damaged: %w", key, err)
	}
	return value, nil
}

func loadAll[T any](tx *dataset.Tx, prefix string) ([]*T, error) {
	return loadFirst[T](tx, prefix, math.MaxInt)
}

// errEnough ends a scan early.
var errEnough = errors.New("enough records have been read")

// loadFirst is loadAll for up to some number of records.
func loadFirst[T any](tx *dataset.Tx, prefix string, limit int) (values []*T, err error) {
	err = tx.Scan(prefix, func(key string, data []byte) error {
		if len(values) == limit {
			return errEnough
		}
		value, err := decode[T](key, data)
		values = append(values, value)
		return err
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return values, err
}

// replaceAll makes some families of records hold just what is given, and writes only what differs.
func replaceAll(tx *dataset.Tx, records map[string][]byte, prefixes ...string) error {
	for _, prefix := range prefixes {
		err := tx.Scan(prefix, func(key string, data []byte) error {
			if next, stays := records[key]; !stays {
				tx.Put(key, nil)
			} else if bytes.Equal(next, data) {
				delete(records, key)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for key, data := range records {
		tx.Put(key, data)
	}
	return nil
}

func store[T any](tx *dataset.Tx, key string, value T) error {
	data, err := json.Marshal(value)
	tx.Put(key, data)
	return err
}
