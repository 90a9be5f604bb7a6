package sources

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/rdf"
)

// subjectsPerRetry is how many of a large backlog are tried at each tick. The log waits meanwhile.
const subjectsPerRetry = 256

// retries decides when the rows that are held back are tried again while a log is followed. A change tries only
// those that wait for its subjects, so that it costs the same however many there are. Whatever else may have mended
// a row is found by trying them all: at once if they are few or someone waits, and otherwise in rounds.
type retries struct {
	ownCommits uint64
	// triedIn is as it was when the whole backlog was last tried at once, and roundIn when the last round began.
	triedIn, roundIn circumstances
	// round has the subjects that it has yet to try.
	round []rdf.Term
}

// circumstances are what a row's fate depends on, beside the source.
type circumstances struct {
	rules
	ownCommits, otherCommits uint64
}

type rules struct {
	ontology   int
	reportOnly bool
}

func (s *session) circumstancesIn(r *dataset.Reader) circumstances {
	governance, _ := r.Governance() // Without an ontology the sync fails.
	return circumstances{rules{governance.Version.Number, s.dataset.Options().ReportOnly}, s.ownCommits, r.Commit().Number - s.ownCommits}
}

// retry syncs the subjects of write-backs, and those of the backlog that may be able to come in.
func (s *session) retry(ctx context.Context, asOf time.Time) error {
	local, subjects := dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), subjectSet{}
	if err := s.dataset.Inspect(local, func(tx *dataset.Tx) error { return s.echoes.refresh(tx, keysOf(s.name)) }); err != nil {
		return err
	}
	for subject := range s.echoes.of {
		subjects[subject] = true
	}
	r, err := s.dataset.Read(local, dataset.At{})
	if err != nil {
		return err
	}
	now := s.circumstancesIn(r)
	r.Close()
	maps.Copy(subjects, s.backlog.reaching[anyReservation])
	maps.Copy(subjects, s.backlog.reaching[ownReservation])
	for _, subject := range s.due(now, s.backlog, s.waiting != nil) {
		subjects[subject] = true
	}
	return s.commitSubjects(ctx, subjects, asOf)
}

// due returns the subjects to try now, and takes them as tried.
func (r *retries) due(now circumstances, b *backlog, isAsked bool) []rdf.Term {
	switch {
	case now == r.triedIn:
		return nil
	case len(b.subjects) <= subjectsPerRetry, now.rules != r.triedIn.rules, isAsked && now.otherCommits != r.triedIn.otherCommits:
		r.triedIn, r.round = now, nil
		return slices.Collect(maps.Keys(b.subjects))
	case isAsked:
		return slices.Collect(maps.Keys(b.reaching[anyData]))
	case len(r.round) == 0 && now != r.roundIn:
		r.roundIn, r.round = now, slices.Collect(maps.Keys(b.subjects))
	}
	next := r.round[:min(len(r.round), subjectsPerRetry)]
	r.round = r.round[len(next):]
	return next
}
