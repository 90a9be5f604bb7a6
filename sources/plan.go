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

	changes []*change    // in order of subject, unless first is set
	first   *firstSync   // nil for any other
	related *relatedRows // nil until a row is held
	// backlog has the rows that are held back. Until the plan is sent, those are the ones that it does not try.
	backlog *backlog
	// missing are the subjects that would not exist without rows that are held.
	missing subjectSet
	// claim is told the memory of the output and the changes.
	claim func(int64) error
	// result is the dataset's answer to the commit.
	result dataset.Result
	// waits says that a row is held for a reservation, which can end without a commit.
	waits bool
	// entangled says that the violations each take several changes, which only bisection finds.
	entangled bool
	// files, if the source is some, are still open.
	files *mapping.Snapshot

	// echoes are those of write-backs (echo.go), and taken has the records of those that this sync takes, by key.
	echoes      *echoes
	taken       map[string][]byte
	dropped     []echo
	tableFields map[tableField]bool
}

func (p *plan) close() {
	p.output.pool.Close()
	if p.files != nil {
		_ = p.files.Close() // They were only read.
	}
}

// compare finds the subjects whose entries have changed, or whose records need tidying: among some, or with
// nil among all.
func (p *plan) compare(ctx context.Context, among subjectSet) error {
	task, c := schedule.From(ctx), comparer{rowReader: rowReader{output: p.output}}
	compared, err := slab.Make[bool](p.output.pool, int(p.output.subjects.Len()))
	if err != nil {
		return err
	}
	defer slab.Free(p.output.pool, compared)
	visit := func(subject rdf.Term, record subjectRecord) error {
		place := p.output.placeOf(subject)
		if place != noPlace {
			compared[place] = true
		}
		if p.echoes.of[subject] != nil {
			record = p.withEchoes(subject, record, c.rowsOf(place))
		}
		if changed := c.compare(subject, place, record, &p.stored); changed != nil {
			p.changes = append(p.changes, changed)
			if len(p.changes)%rowsPerClaim == 0 {
				return cmp.Or(task.Yield(ctx), p.claim(p.output.bytes()+c.bytes))
			}
		}
		return task.Yield(ctx)
	}
	// The commit fails if these records are out of date, as the state's stamp then is too.
	isFirst := among == nil && p.output.subjects.Len() > recordsPerCommit && p.stored.Pages == 0
	err = p.dataset.Inspect(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), func(tx *dataset.Tx) error {
		if err := p.loadEchoes(tx, among); err != nil {
			return err
		}
		if among == nil {
			return p.keys.eachRecord(tx, &p.stored, func(subject rdf.Term, record subjectRecord) error {
				isFirst = false
				return visit(subject, record)
			})
		}
		records := recordReader{keys: p.keys, get: tx.Get, state: &p.stored}
		for subject := range among {
			record, err := records.recordOf(subject)
			if err = cmp.Or(err, visit(subject, record)); err != nil {
				return err
			}
		}
		return nil
	})
	if isFirst && len(p.echoes.of) == 0 {
		return cmp.Or(err, p.beginFirst())
	}
	for place := range p.output.subjects.Len() {
		if err == nil && !compared[place] {
			err = visit(p.output.subjectAt(place), subjectRecord{})
		}
	}
	p.sortChanges()
	return err
}

func (p *plan) sortChanges() {
	slices.SortFunc(p.changes, func(a, b *change) int { return strings.Compare(a.subject.Key(), b.subject.Key()) })
}

// changeOf returns that of a subject, or nil.
func (p *plan) changeOf(subject rdf.Term) *change {
	if p.first != nil {
		return p.changeAt(p.output.placeOf(subject))
	}
	place, found := slices.BinarySearchFunc(p.changes, subject.Key(), func(c *change, key string) int { return strings.Compare(c.subject.Key(), key) })
	if !found {
		return nil
	}
	return p.changes[place]
}

// A comparer makes changes, of which there may be millions.
type comparer struct {
	rowReader
	encoded  []byte
	compared []row

	changes   slab.Slab[change]
	keptRows  slab.Slab[row]
	keptFacts slab.Slab[fact]
	keptText  slab.Slab[byte]
	bytes     int64 // of those four
}

// compare returns nil if a subject's record is as it should be.
func (c *comparer) compare(subject rdf.Term, place int32, record subjectRecord, s *state) *change {
	mapped, stored, untidy := c.rowsOf(place), record.entries(s), record.isUntidy(s)
	if c.encoded = encode(c.encoded[:0], mapped, wasTaken); !untidy && bytes.Equal(c.encoded, stored) {
		return nil
	}
	c.compared = compareRows(c.compared[:0], mapped, decodeEntries(stored))
	const changeBytes, rowBytes, factBytes = 200, 72, 16
	c.bytes += changeBytes
	for i := range c.compared {
		c.compared[i].facts = c.keptFacts.Copy(c.compared[i].facts...)
		c.bytes += rowBytes + factBytes*int64(len(c.compared[i].facts))
	}
	switch {
	case place == noPlace:
		subject = subject.Clone()
	case c.pool.HasFiles(): // What is held back is remembered after the files have gone.
		subject = rdf.Borrow(c.keep(c.text.At(c.subjects.At(place).key)))
		for i := range c.compared {
			c.compared[i].quads = c.keep(c.compared[i].quads)
		}
	default:
		subject = c.subjectAt(place)
	}
	return &c.changes.Copy(change{subject: subject, rows: c.keptRows.Copy(c.compared...), untidy: untidy, paged: record.paged})[0]
}

func (c *comparer) keep(text []byte) []byte {
	c.bytes += int64(len(text))
	return c.keptText.Copy(text...)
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

// findShared looks up what the dataset's other sources say of the subjects that change.
func (p *plan) findShared(get getter) error {
	for _, file := range p.governance.Mappings {
		k := keysOf(file.Source)
		if k == p.keys {
			continue
		}
		other, err := read[state](get, k.state())
		records := recordReader{keys: k, get: get, state: &other}
		for i := 0; err == nil && other.Commits > 0 && i < len(p.changes); i++ {
			var record subjectRecord
			c := p.changes[i]
			record, err = records.recordOf(c.subject)
			c.shared = setOf(append(c.shared, factsIn(record.entries(&other))...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
