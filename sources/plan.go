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
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/mapping"
)

// A plan is one sync on its way from a mapping's output to a commit: it compares (this file), holds back
// what the dataset refuses (hold.go, blame.go), and commits the rest (commit.go).
type plan struct {
	follower *follower

	dataset *dataset.Dataset
	write   dataset.Write
	keys    keys
	output  *output
	// stored is the source's state as it is stored now, and next what it becomes with the commit.
	stored, next state
	// data and governance are the dataset's as the sync began. The commit does not rest on them.
	data       *graph.Snapshot
	governance dataset.Governance

	changes []*change    // in order of subject
	related *relatedRows // nil until a row is held
	// waits says that a row is held for a reservation, which can end without a commit.
	waits bool
	// entangled says that the violations each take several changes, which only bisection finds.
	entangled bool
	// files, if the source is some, are still open.
	files *mapping.Snapshot

	// echoes are those of write-backs (echo.go), and taken has the records of those that this sync takes, by key.
	echoes      map[rdf.Term][]echo
	taken       map[string][]byte
	tableFields map[tableField]bool
}

// compare finds the subjects whose entries have changed, or whose records need tidying: among some, or with
// nil among all.
func (p *plan) compare(ctx context.Context, among map[rdf.Term]bool) error {
	task, prefix := schedule.From(ctx), p.keys.subject(rdf.Term{})
	c, compared := comparer{rowReader: rowReader{output: p.output}}, make([]bool, len(p.output.subjects))
	visit := func(subject mappedSubject, record subjectRecord) error {
		if p.echoes[subject.term] != nil {
			record = p.withEchoes(subject.term, record, c.rowsOf(subject))
		}
		if changed := c.compare(subject, record, &p.stored); changed != nil {
			p.changes = append(p.changes, changed)
		}
		return task.Yield(ctx)
	}
	visitStored := func(key string, record []byte) error {
		subject := mappedSubject{rdf.FromKey(strings.TrimPrefix(key, prefix)), -1}
		if place, isMapped := p.output.places[subject.term]; isMapped {
			subject, compared[place] = p.output.subjects[place], true
		}
		return visit(subject, decodeSubject(record))
	}
	// The commit fails if these records are out of date, as the state's stamp then is too.
	err := p.dataset.Inspect(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), func(tx *dataset.Tx) error {
		if err := p.loadEchoes(tx, among); err != nil {
			return err
		}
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
	for place, subject := range p.output.subjects {
		if err == nil && !compared[place] {
			err = visit(subject, subjectRecord{})
		}
	}
	slices.SortFunc(p.changes, func(a, b *change) int { return strings.Compare(a.subject.Key(), b.subject.Key()) })
	return err
}

// changeOf returns that of a subject, or nil.
func (p *plan) changeOf(subject rdf.Term) *change {
	place, found := slices.BinarySearchFunc(p.changes, subject.Key(), func(c *change, key string) int { return strings.Compare(c.subject.Key(), key) })
	if !found {
		return nil
	}
	return p.changes[place]
}

// A comparer makes changes, of which a first sync has millions.
type comparer struct {
	rowReader
	encoded  []byte
	compared []row

	changes   slab.Slab[change]
	keptRows  slab.Slab[row]
	keptFacts slab.Slab[fact]
}

// compare returns nil if a subject's record is as it should be.
func (c *comparer) compare(subject mappedSubject, record subjectRecord, s *state) *change {
	mapped, stored, untidy := c.rowsOf(subject), record.entries(s), record.isUntidy(s)
	if c.encoded = encode(c.encoded[:0], mapped, wasTaken); !untidy && bytes.Equal(c.encoded, stored) {
		return nil
	}
	c.compared = compareRows(c.compared[:0], mapped, decodeEntries(stored))
	for i := range c.compared {
		c.compared[i].facts = c.keptFacts.Copy(c.compared[i].facts...)
	}
	return &c.changes.Copy(change{subject: subject.term, rows: c.keptRows.Copy(c.compared...), untidy: untidy})[0]
}

// digest is the same for two plans with the same changes.
func (p *plan) digest() uint64 {
	h, record := xxhash.New(), fmt.Append(nil, p.output.unreadable)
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
		if c.hasRow(func(r *row) bool { return r.held != nil }) {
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
