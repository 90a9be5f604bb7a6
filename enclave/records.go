package enclave

import (
	"encoding/json"
	"fmt"

	"github.com/onticdb/ontic/dataset"
)

// The keys of control records, and the prefixes of their families. Values are JSON.
const (
	// At an enclave:
	installationKey = "enclave/bundle"
	logKeys         = "enclave/log/"  // by time of commit
	headKeys        = "enclave/head/" // by object: the last logged action that changed it

	// At the core:
	fateKeys = "enclave/fate/" // by enclave, then action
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

func loadAll[T any](tx *dataset.Tx, prefix string) (values []*T, err error) {
	err = tx.Scan(prefix, func(key string, data []byte) error {
		value, err := decode[T](key, data)
		values = append(values, value)
		return err
	})
	return values, err
}

func store[T any](tx *dataset.Tx, key string, value T) error {
	data, err := json.Marshal(value)
	tx.Put(key, data)
	return err
}
