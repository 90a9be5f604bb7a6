package enclave

import (
	"context"
	"slices"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/enclave/crdt"
)

// Status describes the enclave that works on a dataset.
func (s *Service) Status(ctx context.Context, name string) (status Status, _ error) {
	err := s.inspectInstalled(ctx, name, func(tx *dataset.Tx, in *installation) error {
		status = Status{
			Enclave: s.config.Name, Dataset: name, Authority: history.LocalAuthority, Bundle: in.Bundle, Unverified: !s.holds(in.Bundle),
			Actions: []Fate{},
		}
		entries, err := recentEntries(tx, maxRecent)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if !e.Settled || e.is(Refused) {
				status.Actions = append(status.Actions, e.shownFate())
			}
		}
		if status.DirectWrites, status.ReplacedWrites, err = in.countDirectWrites(tx); err != nil {
			return err
		}
		status.RefusedAnnotations, err = s.refusedAnnotations(tx)
		return err
	})
	return status, err
}

// refusedAnnotations returns the latest, oldest first.
func (s *Service) refusedAnnotations(tx *dataset.Tx) (refused []crdt.Refused, _ error) {
	governance, err := tx.Governance()
	if err != nil {
		return nil, err
	}
	err = s.store.Each(spaceOf(tx.Dataset()), func(e *crdt.Entry) error {
		if e.Refusal == nil || e.Site != s.config.Name {
			return nil
		}
		if object, ok := parseIncarnation(e.Object); ok {
			refused = append(refused, e.AsRefused())
			refused[len(refused)-1].Object = governance.Types.ID(object.node)
		}
		return nil
	})
	slices.SortStableFunc(refused, func(a, b crdt.Refused) int { return a.Time.Compare(b.Time) })
	return refused[max(0, len(refused)-maxListedFates):], err
}

// A Backlog is the work of one enclave that the core has not finally judged, as one side of the gap knows it.
type Backlog struct {
	Enclave, Dataset string
	// Actions counts that work, and Oldest is when the first of it was done, or zero.
	Actions int
	Oldest  time.Time

	// The rest is set only at the enclave.
	Bundle       *Bundle
	Verified     bool
	DirectWrites int
}

func (b *Backlog) add(a *localAction) {
	if b.Actions++; b.Actions == 1 {
		b.Oldest = a.Time
	}
}

// Backlogs returns the member's own enclave's, or at the core each enclave's. It waits for no other member, and leaves
// out what this one cannot read.
func (s *Service) Backlogs(ctx context.Context) (backlogs []Backlog) {
	ctx = dataset.WithFreshness(ctx, dataset.Freshness{Local: true})
	for name, terms := range s.config.Enclaves {
		b := Backlog{Enclave: name, Dataset: terms.Dataset}
		d, err := s.catalog.Get(terms.Dataset)
		switch {
		case err != nil || s.config.Name != "" && s.config.Name != name:
			continue
		case s.config.Name == "":
			err = d.Inspect(ctx, b.readAtCore)
		default:
			err = s.inspectInstalled(ctx, terms.Dataset, func(tx *dataset.Tx, in *installation) error {
				b.Bundle, b.Verified = &in.Bundle, s.holds(in.Bundle)
				return b.readAtEnclave(tx, in)
			})
		}
		if err == nil {
			backlogs = append(backlogs, b)
		}
	}
	return backlogs
}

func (b *Backlog) readAtCore(tx *dataset.Tx) error {
	waiting, err := loadWaiting(tx, b.Enclave)
	for _, a := range waiting {
		b.add(a)
	}
	return err
}

func (b *Backlog) readAtEnclave(tx *dataset.Tx, in *installation) error {
	log, err := recentEntries(tx, 0)
	if err != nil {
		return err
	}
	for _, e := range log {
		if !e.is(Accepted) && !e.is(Refused) {
			b.add(&e.localAction)
		}
	}
	b.DirectWrites, _, err = in.countDirectWrites(tx)
	return err
}
