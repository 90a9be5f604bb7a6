package sources

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/wire"
)

// A heldObject is a [wire.HeldRow] without what is slow to decode.
type heldObject struct {
	Object   string    `json:"object"`
	Reserved bool      `json:"reserved"`
	SyncedAt time.Time `json:"syncedAt"`
}

// Freshness implements [actions.Sources]. It reads only the dataset, so every member gives the same answer.
func (*Gateway) Freshness(tx *dataset.Tx, source, object string) (found actions.Freshness, _ error) {
	k := keysOf(source)
	stored, err := read[state](tx.Get, k.state())
	governance, _ := tx.Governance() // Without an ontology there are no mappings.
	isSynced := func(file ontology.MappingFile) bool { return file.Source == source && file.Hash == stored.Mapping }
	if err != nil || !slices.ContainsFunc(governance.Mappings, isSynced) {
		return found, err
	}
	if found.SyncedAt = stored.SyncedAt; stored.Held == 0 {
		return found, nil
	}
	if stored.Held > maxListed {
		found.Doubt = fmt.Sprintf("over %d rows are held back, which may include one of %s", maxListed, object)
	}
	// Other writes wait meanwhile, so the list is decoded only if it has the ID somewhere.
	quoted, _ := json.Marshal(object)
	if record, err := tx.Get(k.held()); err != nil || !bytes.Contains(record, quoted) {
		return found, err
	}
	rows, err := read[[]heldObject](tx.Get, k.held())
	for _, row := range rows {
		switch {
		case row.Object != object:
		case row.Reserved && !row.SyncedAt.IsZero():
			// A write-back's echo often waits so, which must not keep the next action from its object.
			found.SyncedAt = row.SyncedAt
		default:
			found.Doubt = "a row of " + object + " is held back"
		}
	}
	return found, err
}

// listsHeld reports whether the commit must store the list of the rows that are held back. One that is cut short
// decides nothing, so it is left until the sync's time moves on, which it does not for each transaction of a log.
func (p *plan) listsHeld() bool {
	before, after := p.stored.Held, p.backlog.rows.Len()
	mayWait := min(before, after) > maxListed && p.next.SyncedAt.Equal(p.stored.SyncedAt)
	return before+after > 0 && !mayWait && !p.backlog.isListed()
}

// putHeld stores the list of the rows that are held back, each with the time up to which its object is in step.
func (p *plan) putHeld(tx *dataset.Tx) error {
	held := make([]wire.HeldRow, 0, maxListed)
	for _, r := range p.backlog.firstRows() {
		held = append(held, p.describe(r))
	}
	earlier, err := read[[]heldObject](tx.Get, p.keys.held())
	times := make(map[string]time.Time, len(earlier))
	for _, row := range earlier {
		times[row.Object] = row.SyncedAt
	}
	for i := range held {
		syncedAt, wasHeld := times[held[i].Object]
		if !wasHeld && p.stored.Held <= maxListed {
			syncedAt = p.stored.SyncedAt
		}
		held[i].SyncedAt = syncedAt
	}
	return cmp.Or(err, put(tx, p.keys.held(), held))
}
