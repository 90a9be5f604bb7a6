package sources

import (
	"context"
	"maps"
	"time"

	"github.com/onticdb/ontic/dataset"
)

// retryShare is how many times as long as trying the whole backlog took, the next unasked try waits. The log
// waits meanwhile, so it must be too rare to show in the lag.
const retryShare = 200

// retries decides when the rows that are held back are tried again while a log is followed. A change tries only
// those that wait for its subjects, so that it costs the same however many there are.
type retries struct {
	ownCommits uint64
	// triedIn is as it was when the whole backlog was last tried, and nextTry is the earliest time for the next.
	triedIn circumstances
	nextTry time.Time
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
	now, isAsked, began := s.circumstancesIn(r), s.waiting != nil, time.Now()
	r.Close()
	if now.rules != s.triedIn.rules || isAsked && now.otherCommits != s.triedIn.otherCommits || now != s.triedIn && began.After(s.nextTry) {
		for subject := range s.backlog.subjects {
			subjects[subject] = true
		}
		err := s.commitSubjects(ctx, subjects, asOf)
		s.triedIn, s.nextTry = now, time.Now().Add(retryShare*time.Since(began))
		return err
	}
	maps.Copy(subjects, s.backlog.reaching[anyReservation])
	maps.Copy(subjects, s.backlog.reaching[ownReservation])
	if isAsked && now != s.triedIn {
		maps.Copy(subjects, s.backlog.reaching[anyData])
	}
	return s.commitSubjects(ctx, subjects, asOf)
}
