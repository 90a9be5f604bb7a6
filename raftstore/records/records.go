// Package records reads the control records of a shard that hold JSON. Each feature keeps its records
// under keys of its own, which docs/storage.md lists.
package records

import (
	"encoding/json"
	"fmt"

	"github.com/onticdb/ontic/raftstore"
)

// Get decodes a record into value, which it leaves alone if there is no such record.
func Get[T any](records raftstore.Records, key string, value *T) (found bool, err error) {
	data, err := records.Get(key)
	if err != nil || data == nil {
		return false, err
	}
	return true, Decode(key, data, value)
}

// Scan decodes the records whose keys begin with a prefix, in the order of their keys.
func Scan[T any](records raftstore.Records, prefix string) ([]T, error) {
	values := []T{}
	err := records.Scan(prefix, func(record raftstore.Record) error {
		var value T
		err := Decode(record.Key, record.Value, &value)
		values = append(values, value)
		return err
	})
	return values, err
}

// Decode decodes the value of the record with a key.
func Decode[T any](key string, data []byte, value *T) error {
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("the control record %q is damaged: %w", key, err)
	}
	return nil
}
