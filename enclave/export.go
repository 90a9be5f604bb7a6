package enclave

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/crdt"
)

// maxRecent bounds the settled actions that a delta or a status looks at. A core that has lost earlier ones is
// offered them once its next bundle has shown that.
const maxRecent = 1000

// Export writes the parts of a delta: every annotation made at this enclave, every action without a final fate,
// and the latest accepted ones. No delta depends on another, so any of them may be lost.
func (s *Service) Export(ctx context.Context, name string, sink PartSink) error {
	d, err := s.ownDataset(name)
	if err != nil {
		return err
	}
	// The annotations come first, so that the delta has the action which made the object of each.
	r, err := d.Read(ctx, dataset.At{})
	if err != nil {
		return err
	}
	defer r.Close()
	if err := s.writeAnnotations(d, sink, func(e *crdt.Entry) bool { return e.Site == s.config.Name && !isOfDeleted(r, e) }); err != nil {
		return err
	}
	var offered []localAction
	var lineages []*lineage
	err = s.inspectInstalled(ctx, name, func(tx *dataset.Tx, in *installation) (err error) {
		if offered, err = actionsToOffer(tx); err == nil {
			lineages, err = lineagesOf(tx, in.Source, offered)
		}
		return err
	})
	if err != nil {
		return err
	}
	return cmp.Or(writeValues(sink, lineagesPart, lineages...), writeValues(sink, actionsPart, offered...))
}

// recentEntries returns the log and the latest settled entries, oldest first.
func recentEntries(tx *dataset.Tx, settled int) ([]*logEntry, error) {
	log, badLog := loadAll[logEntry](tx, logKeys)
	latest, err := loadFirst[logEntry](tx, settledKeys, settled)
	if err = cmp.Or(badLog, err); err != nil {
		return nil, err
	}
	entries := slices.Concat(log, latest)
	slices.SortFunc(entries, func(a, b *logEntry) int { return a.Time.Compare(b.Time) })
	return entries, nil
}

func actionsToOffer(tx *dataset.Tx) (offered []localAction, _ error) {
	entries, err := recentEntries(tx, maxRecent)
	if err != nil {
		return nil, err
	}
	accepted := 0
	for _, e := range slices.Backward(entries) {
		if e.Accepted = e.is(Accepted); e.Accepted {
			accepted++
		}
		if e.is(Refused) || e.Accepted && accepted > maxRecent {
			continue
		}
		if e.Settled {
			if err := e.recallArguments(tx); err != nil {
				return nil, err
			}
		}
		offered = append(offered, e.localAction)
	}
	slices.Reverse(offered)
	return offered, nil
}

// lineagesOf returns those of the enclave's present source and of some actions' sources.
func lineagesOf(tx *dataset.Tx, present snapshotSource, offered []localAction) (lineages []*lineage, _ error) {
	ids := map[string]bool{present.ID: true}
	for i := range offered {
		ids[offered[i].Source.ID] = true
	}
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if l, err := load[lineage](tx.Get, lineageKeys+id); err != nil {
			return nil, err
		} else if l != nil {
			lineages = append(lineages, l)
		}
	}
	return lineages, nil
}
