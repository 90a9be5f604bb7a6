package enclave

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/history"
)

// A core that is restored from a backup gives the numbers of its lost commits to other commits. So a snapshot is
// named by its commit's unique ID, and comes with some of that commit's ancestors. If the core no longer has the
// commit, the latest ancestor that it does have is a state of which the enclave has seen everything.

// A snapshotSource is the state of the core that an enclave's data was copied from. Zero means that there has
// been no snapshot, and so stands for objects as they were first made.
type snapshotSource struct {
	Dataset string `json:"dataset,omitempty"`
	Commit  uint64 `json:"commit,omitempty"`
	// ID is that of the commit. Format 1 had none.
	ID string `json:"id,omitempty"`
}

// A lineage is a source with the IDs of some earlier commits, newest first.
type lineage struct {
	snapshotSource
	Ancestors []string `json:"ancestors,omitempty"`
}

func briefedKey(number uint64) string { return fmt.Sprintf("%s%016x", briefedKeys, number) }

// recordSnapshot notes that a snapshot of a commit is sent, so that the core knows the commit when its history no
// longer has it. The ancestors are commits and earlier snapshots, each at doubling distances.
func recordSnapshot(ctx context.Context, d *dataset.Dataset, at dataset.Commit) (lineage, error) {
	ancestors := map[uint64]string{}
	err := d.Control(ctx, CoreSite, func(tx *dataset.Tx) error {
		sent, err := loadAll[string](tx, briefedKeys)
		for back := 1; back <= len(sent) && err == nil; back *= 2 {
			var number uint64
			if number, err = history.NumberOf(*sent[len(sent)-back]); number < at.Number {
				ancestors[number] = *sent[len(sent)-back]
			}
		}
		for back := uint64(1); back <= at.Number && err == nil; back *= 2 {
			var id string
			if id, err = tx.CommitID(at.Number - back); id != "" {
				ancestors[at.Number-back] = id
			}
		}
		if err != nil {
			return err
		}
		return store(tx, briefedKey(at.Number), at.ID)
	})
	l := lineage{snapshotSource: snapshotSource{spaceOf(d), at.Number, at.ID}}
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(ancestors))) {
		l.Ancestors = append(l.Ancestors, ancestors[number])
	}
	return l, err
}

// commonCommit returns the number of the latest commit of a lineage that the core has, or 0.
func (l *lineage) commonCommit(tx *dataset.Tx) (uint64, error) {
	if l.ID == "" {
		if l.Commit > tx.ParentCommit().Number {
			return 0, nil
		}
		return l.Commit, nil
	}
	for _, id := range slices.Concat([]string{l.ID}, l.Ancestors) {
		number, malformed := history.NumberOf(id)
		if malformed != nil {
			continue
		}
		if sent, err := load[string](tx.Get, briefedKey(number)); err != nil || sent != nil && *sent == id {
			return number, err
		}
		if retained, err := tx.CommitID(number); err != nil || retained == id {
			return number, err
		}
	}
	return 0, nil
}
