package crdt

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/onticdb/ontic/enclave/hlc"
)

// An Objection is a reason not to take an entry. A final one answers the entry with a [Refusal]. After any other,
// the entry may be offered again.
type Objection struct {
	Reason string
	Final  bool
}

// A Judge says which entries a merge takes. The zero value takes all.
type Judge struct {
	// Object, if set, returns nil for an entry that may be taken.
	Object func(*Entry) *Objection
	// DryRun only counts.
	DryRun bool
}

// Merge takes in entries from elsewhere, and adds to the tally. One that is ill-formed or absurdly
// far in the future is refused without holding up the rest.
func (s *Store) Merge(name string, entries []Entry, tally *Merged) error {
	return s.MergeIf(name, entries, Judge{}, tally)
}

var errDryRun = errors.New("the merge is not to be kept")

// MergeIf is [Store.Merge] under a judge.
func (s *Store) MergeIf(name string, entries []Entry, judge Judge, tally *Merged) error {
	if len(entries) == 0 {
		return nil
	}
	err := s.update(name, func(sp space, clock *hlc.Clock) error {
		for i := range entries {
			if err := s.mergeOne(sp, clock, &entries[i], judge, tally); err != nil {
				return err
			}
		}
		if judge.DryRun {
			return errDryRun
		}
		return nil
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

func (s *Store) mergeOne(sp space, clock *hlc.Clock, e *Entry, judge Judge, tally *Merged) error {
	count := func(counter *int, reason string) {
		*counter++
		tally.Reason = cmp.Or(tally.Reason, fmt.Sprintf("%.20s %.128q by %.128q: %s", e.Kind, e.Name, e.Actor, reason))
	}
	var objection *Objection
	unfit := e.check()
	if unfit == nil && judge.Object != nil {
		objection = judge.Object(e)
	}
	if objection != nil && !objection.Final {
		unfit = errors.New(objection.Reason)
	} else if unfit == nil {
		unfit = clock.Observe(e.Stamp)
	}
	if unfit != nil {
		count(&tally.Refused, unfit.Error())
		return nil
	}
	if objection != nil {
		known, err := sp.stored(e)
		if err != nil || known != nil && known.Version().Compare(e.Version()) >= 0 { // It was taken or refused before.
			return err
		}
		count(&tally.Refused, objection.Reason)
		_, err = sp.join(e.refused(known, objection.Reason))
		return err
	}
	changed, err := sp.join(e)
	if changed && e.Refusal != nil && e.Site == s.site {
		count(&tally.Undone, e.Refusal.Reason)
	} else if changed {
		tally.Changed++
	}
	return err
}
