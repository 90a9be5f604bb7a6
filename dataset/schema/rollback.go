package schema

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

func migrationKey(version int) string { return fmt.Sprintf("%s%010d", migrationKeys, version) }

// RecordMigration notes what the commit that installs a version wrote.
func RecordMigration(tx *writer.Tx, version int, migrated policy.Migrated) error {
	return tx.PutJSON(migrationKey(version), migrated)
}

// CheckRollback refuses a successor that is an earlier version again, if its row filters would judge values that a
// migration has written since. A filter such as "status is not secret" shows every row whose status has been renamed.
// restored tells the properties, by IRI, whose values come back with the successor.
func (next *Successor) CheckRollback(ctx context.Context, stored raftstore.Records, restored func(property string) bool, tokenHolders []*policy.Actor, anonymous bool) error {
	if next.Previous == nil || next.Previous.Policy == nil || next.compiled.Policy == nil {
		return nil
	}
	versions, err := Versions(stored)
	if err != nil {
		return err
	}
	slices.Reverse(versions)
	hash := next.Package.Hash()
	passed := slices.IndexFunc(versions, func(v wire.OntologyVersion) bool { return v.Hash == hash })
	anyChanged := false
	for _, version := range slices.Backward(versions[:max(passed, 0)]) {
		var migrated policy.Migrated
		if _, err := records.Get(stored, migrationKey(version.Number), &migrated); err != nil {
			return err
		}
		for property := range migrated { // What a migration only moves may be what an earlier one changed.
			migrated[property] = migrated[property] || anyChanged
		}
		anyChanged = anyChanged || slices.Contains(slices.Collect(maps.Values(migrated)), true)
		maps.DeleteFunc(migrated, func(property string, _ bool) bool { return restored(property) })
		if len(migrated) == 0 {
			continue
		}
		for _, reader := range next.readers(ctx, tokenHolders, anonymous) {
			if rows := policy.RowsGainedBy(ctx, next.Previous.Policy, next.compiled.Policy, reader.actor, migrated); rows != "" {
				return fault.New(fault.Precondition("migration"), "version %d was not installed again, as its row filters predate the values that "+
					"the migration to version %d wrote: %s would read %s; roll back with a --migration that restores the old values",
					versions[passed].Number, version.Number, reader.name, rows)
			}
		}
	}
	return fault.Interrupted(ctx.Err())
}
