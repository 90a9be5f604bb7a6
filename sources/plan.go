package sources

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
)

// A plan is one sync on its way from a mapping's output to a commit: it compares (this file), holds back
// what the dataset refuses (hold.go, blame.go), and commits the rest (commit.go).
type plan struct {
	dataset *dataset.Dataset
	write   dataset.Write
	keys    keys
	output  *output
	// stored is the source's state as it is stored now, and next what it becomes with the commit.
	stored, next state
	// data and governance are the dataset's as the sync began. The commit does not rest on them.
	data       *graph.Snapshot
	governance dataset.Governance

	changes   []*change // in order of subject
	bySubject map[rdf.Term]*change
	related   *relatedRows // nil until a row is held
	// waits says that a row is held for a reservation, which can end without a commit.
	waits bool
}

// compare finds the subjects whose entries have changed, or whose records need tidying: among some, or with
// nil among all.
func (p *plan) compare(ctx context.Context, among map[rdf.Term]bool) error {
	p.bySubject = map[rdf.Term]*change{}
	task, prefix := schedule.From(ctx), p.keys.subject(rdf.Term{})
	compared := make([]bool, len(p.output.fragments))
	var rows []row
	var mapped []byte
	visit := func(subject rdf.Term, record subjectRecord) error {
		rows = p.output.rowsOf(subject, rows[:0])
		stored, untidy := record.entries(&p.stored), record.isUntidy(&p.stored)
		if mapped = encode(mapped[:0], rows, wasTaken); untidy || !bytes.Equal(mapped, stored) {
			c := &change{subject: subject, rows: compareRows(rows, decodeEntries(stored)), untidy: untidy}
			p.changes, p.bySubject[subject] = append(p.changes, c), c
		}
		return task.Yield(ctx)
	}
	visitStored := func(key string, record []byte) error {
		subject := rdf.FromKey(strings.TrimPrefix(key, prefix))
		if at, isMapped := p.output.subjects[subject]; isMapped {
			compared[at] = true
		}
		return visit(subject, decodeSubject(record))
	}
	// The commit fails if these records are out of date, as the state's stamp then is too.
	err := p.dataset.Inspect(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), func(tx *dataset.Tx) error {
		if among == nil {
			return tx.Scan(prefix, visitStored)
		}
		for subject := range among {
			record, err := tx.Get(p.keys.subject(subject))
			if err = cmp.Or(err, visitStored(p.keys.subject(subject), record)); err != nil {
				return err
			}
		}
		return nil
	})
	for subject, at := range p.output.subjects {
		if err == nil && !compared[at] {
			err = visit(subject, subjectRecord{})
		}
	}
	slices.SortFunc(p.changes, func(a, b *change) int { return strings.Compare(a.subject.Key(), b.subject.Key()) })
	return err
}

// digest is the same for two plans with the same changes.
func (p *plan) digest() uint64 {
	h, record := xxhash.New(), []byte(fmt.Sprint(p.output.unreadable))
	for _, c := range p.changes {
		_, _ = h.Write(record) // A hash cannot fail.
		record = encode(sized.Append(record[:0], c.subject.Key()), c.rows, (*row).stands)
	}
	_, _ = h.Write(record)
	return h.Sum64()
}

// unsettled returns the subjects of the rows that are held back.
func (p *plan) unsettled() map[rdf.Term]bool {
	subjects := map[rdf.Term]bool{}
	for _, c := range p.changes {
		if slices.ContainsFunc(c.rows, func(r row) bool { return r.held != nil }) {
			subjects[c.subject] = true
		}
	}
	for _, bad := range p.output.unreadable {
		for _, subject := range bad.subjects {
			subjects[subject] = true
		}
	}
	return subjects
}

// findShared looks up what the dataset's other sources say of the subjects that change.
func (p *plan) findShared(get getter) error {
	for _, file := range p.governance.Mappings {
		k := keysOf(file.Source)
		if k == p.keys {
			continue
		}
		other, err := read[state](get, k.state())
		for i := 0; err == nil && other.Commits > 0 && i < len(p.changes); i++ {
			var record []byte
			c := p.changes[i]
			record, err = get(k.subject(c.subject))
			c.shared = setOf(append(c.shared, factsIn(decodeSubject(record).entries(&other))...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
