package dataset

import (
	"encoding/json"
	"fmt"

	"github.com/onticdb/ontic/raftstore"
)

// The keys of control records, and the prefixes of their families. Values are JSON unless noted.
const (
	// In the catalog's shard:
	lastShardKey   = "last-shard"
	descriptorKeys = "dataset/"   // by shard
	tokenKeys      = "token/"     // by ID
	usedSecretKeys = "installed/" // by the hash of a secret that InstallToken has used
	clusterKeys    = "cluster/"
	memberKeys     = clusterKeys + "member/"    // by name
	placementKeys  = clusterKeys + "placement/" // by shard
	formedKey      = clusterKeys + "formed"

	// In a dataset's shard:
	prefixesKey     = "prefixes"
	installedKey    = "ontology"     // a copy of the latest version
	versionKeys     = "version/"     // by number
	packageKeys     = "package/"     // by hash, in the package's own encoding
	retirementsKey  = "retirements"  // the list of those that the installed version has
	deletionKeys    = "deletions/"   // by the first bytes of a node's hash; see deletionCounts
	objectKeys      = "object/"      // by the node's key; see raises
	reservationsKey = "reservations" // the list of their holders
	reservationKeys = "reservation/" // by holder
	controlKeys     = "control/"     // whatever the users of Tx keep
	violationKeys   = "violation/"   // by the result's key
)

// getJSON decodes a record into value, which it leaves alone if there is no such record.
func getJSON[T any](records raftstore.Records, key string, value *T) (found bool, err error) {
	data, err := records.Get(key)
	if err != nil || data == nil {
		return false, err
	}
	return true, decodeRecord(raftstore.Record{Key: key, Value: data}, value)
}

func scanJSON[T any](records raftstore.Records, prefix string) ([]T, error) {
	values := []T{}
	err := records.Scan(prefix, func(record raftstore.Record) error {
		var value T
		err := decodeRecord(record, &value)
		values = append(values, value)
		return err
	})
	return values, err
}

func decodeRecord[T any](record raftstore.Record, value *T) error {
	if err := json.Unmarshal(record.Value, value); err != nil {
		return fmt.Errorf("the control record %q is damaged: %w", record.Key, err)
	}
	return nil
}

func (tx *transaction) putRecord(key string, value []byte) {
	tx.recordChanges = append(tx.recordChanges, raftstore.Record{Key: key, Value: value})
}

func (tx *transaction) putJSON(key string, value any) error {
	data, err := json.Marshal(value)
	tx.putRecord(key, data)
	return err
}

func (tx *transaction) deleteRecord(key string) { tx.putRecord(key, nil) }
