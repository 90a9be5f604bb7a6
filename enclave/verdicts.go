package enclave

import (
	"encoding/json"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
)

// verdicts sorts an enclave's entries by what a bundle's fates mean for their changes. Each list is oldest first.
type verdicts struct {
	// live are those that were not settled, or are no longer.
	live []*logEntry
	// applied are those of them whose changes are in the data.
	applied []*logEntry
	// dropped are those whose changes must go: the refused, and those that follow one, which the core will refuse when
	// it hears of them. restored are those whose changes had gone, and that a restored core has accepted after all.
	dropped, restored []*logEntry
}

// applyFates gives the entries their fates, and counts them for the answer.
func (r *rebase) applyFates(tx *dataset.Tx, requests *actions.Reconciliation, entries []*logEntry) (v verdicts, _ error) {
	undone := map[string]bool{}
	for _, e := range entries {
		wasAccepted, wasUndone := e.is(Accepted), e.Undone
		e.Fate = r.fateOf(e)
		if e.Settled && e.is(Accepted) == wasAccepted {
			undone[e.ID] = e.Undone
			continue
		} else if e.Settled {
			if err := e.reopen(tx, requests); err != nil {
				return v, err
			}
		}
		e.Undone = !e.is(Accepted) && (e.Undone || e.is(Refused) || e.followsAny(undone))
		undone[e.ID], v.live = e.Undone, append(v.live, e)
		if !wasUndone {
			v.applied = append(v.applied, e)
		}
		switch {
		case e.Undone && !wasUndone:
			v.dropped = append(v.dropped, e)
		case e.Undone:
		case wasUndone:
			v.restored = append(v.restored, e)
			r.answer.Accepted++
		case wasAccepted && !e.is(Accepted):
			r.answer.Forgotten++
			r.answer.Kept++
		case !e.is(Accepted):
			r.answer.Kept++
		case !wasAccepted:
			r.answer.Accepted++
		}
	}
	r.answer.Dropped = len(v.dropped)
	return v, nil
}

// fateOf returns an entry's fate under the bundle. The core sends every fate that it has, so one that is missing
// was lost in a restore. A refusal stands all the same, unless the core has come to accept the action.
func (r *rebase) fateOf(e *logEntry) *Fate {
	switch fate := r.fates[e.ID]; {
	case fate != nil && fate.Outcome == Accepted:
		return fate
	case e.is(Refused) || !r.bundle.Has(fatesPart):
		return e.Fate
	case fate == nil && e.is(Accepted) && r.core != nil && e.Source.Dataset != "" && e.Source.Dataset != r.core.Dataset:
		return e.Fate // The dataset that accepted it was dropped, with all its data.
	default:
		return fate
	}
}

func (e *logEntry) followsAny(ids map[string]bool) bool {
	for object, previous := range e.Follows {
		if ids[previous] || ids[e.After[object]] {
			return true
		}
	}
	return false
}

// reopen takes a settled entry back into the log.
func (e *logEntry) reopen(tx *dataset.Tx, requests *actions.Reconciliation) error {
	removed, added, err := requests.ChangeOf(e.ID)
	if err != nil {
		return err
	}
	e.Settled, e.Change = false, newChange(removed, added)
	return e.recallArguments(tx)
}

// writeLog stores all the entries, oldest first, and which was the last to change each object.
func writeLog(tx *dataset.Tx, entries []*logEntry) (err error) {
	records := map[string][]byte{}
	for _, e := range entries {
		if records[e.key()], err = json.Marshal(e); err != nil {
			return err
		}
		index := headKeys
		if e.Settled {
			index = lastSettledKeys
		}
		for id := range e.Follows {
			if !e.Undone {
				records[objectKey(index, id)] = []byte(e.ID)
			}
		}
	}
	return replaceAll(tx, records, logKeys, settledKeys, headKeys, lastSettledKeys)
}
