package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/table"
)

const (
	// rowsPerCheck is how many rows are mapped between looks at the context.
	rowsPerCheck = 256
	// gatheredBytes is about how much text the products of several rows gather before they are emitted, so that
	// their joins are looked up together.
	gatheredBytes = 4 << 10
)

// A Source opens the logical sources of a run, which reaches no file or host in any other way.
type Source interface {
	// Open returns the rows of a logical source, with a value for each of its Columns. A run has one open at a
	// time, and may open a source twice: it must then get the same rows.
	Open(ctx context.Context, source *LogicalSource) (table.Rows, error)
}

// An Origin says what made a quad.
type Origin struct {
	Map *TriplesMap
	// Row counts the rows of Map.Source from 1. All the quads of a row are emitted together.
	Row int
}

// A DataError is a row of which the mapping cannot make valid RDF.
type DataError struct {
	// Map is the triples map that failed, or for an unreadable row the first that reads it.
	Map      *TriplesMap
	Position string
	// Subjects are those that could be made of the row, beginning with Map's.
	Subjects []rdf.Term
	Reason   string
}

func (e *DataError) Error() string {
	about := ""
	if len(e.Subjects) > 0 && e.Subjects[0].IsIRI() {
		about = ", subject " + e.Subjects[0].String()
	}
	return fmt.Sprintf("%s: %s (triples map %s%s)", e.Position, e.Reason, e.Map.Name, about)
}

// An Option changes a run.
type Option func(*run)

// OnDataError hands each row with a data error to report. Unless that returns an error, the run goes on
// without any quad of the row, from any triples map. Other rows still link to its subject.
func OnDataError(report func(*DataError) error) Option {
	return func(r *run) { r.onDataError = report }
}

// OnSourceRead tells how many rows each logical source gave, bad ones included, once all are mapped.
func OnSourceRead(report func(source *LogicalSource, rows int)) Option {
	return func(r *run) { r.onSourceRead = report }
}

// OnWarning tells of what is allowed and probably a mistake, such as a JSONPath that no row matches.
func OnWarning(report func(string)) Option { return func(r *run) { r.onWarning = report } }

// InPool has a run keep in a pool what grows with its sources, such as the parents of its joins. By default that is on the heap.
func InPool(pool *slab.Pool) Option { return func(r *run) { r.pool = pool } }

type run struct {
	pool         *slab.Pool
	mapping      *Mapping
	from         Source
	emit         func(Origin, rdf.Quad) error
	onDataError  func(*DataError) error
	onSourceRead func(*LogicalSource, int)
	onWarning    func(string)

	begun, indexed map[*LogicalSource]bool
	indexes        map[*joinTarget]*joinIndex
}

// Run emits the mapping's quads, some perhaps more than once. It calls emit and the options' functions on
// the caller's goroutine. A quad is valid only during its call: clone it to keep it.
//
// Equal data gives equal quads, the labels of blank nodes included. By default a [*DataError] ends the run.
// Errors of the Source keep their codes: [fault.NotFound] for a missing table, column or file, and
// [fault.Unavailable] for a database that cannot be reached.
func (m *Mapping) Run(ctx context.Context, from Source, emit func(Origin, rdf.Quad) error, options ...Option) error {
	return m.newRun(from, options).mapAll(ctx, emit)
}

func (m *Mapping) newRun(from Source, options []Option) *run {
	r := &run{
		mapping: m, from: from,
		onDataError: func(err *DataError) error { return err }, onSourceRead: func(*LogicalSource, int) {}, onWarning: func(string) {},
		begun: map[*LogicalSource]bool{}, indexed: map[*LogicalSource]bool{}, indexes: map[*joinTarget]*joinIndex{},
	}
	for _, option := range options {
		option(r)
	}
	return r
}

func (r *run) mapAll(ctx context.Context, emit func(Origin, rdf.Quad) error) error {
	r.emit = emit
	for _, source := range r.mapping.Sources {
		if err := r.mapAfterParents(ctx, source); err != nil {
			return err
		}
	}
	if verifiable, ok := r.from.(interface{ Verify() error }); ok {
		return verifiable.Verify()
	}
	return nil
}

// mapAfterParents maps a source, unless that has begun, once the indexes that it joins to are full.
func (r *run) mapAfterParents(ctx context.Context, source *LogicalSource) error {
	if r.begun[source] {
		return nil
	}
	r.begun[source] = true
	for _, parent := range source.parents() {
		if err := r.mapAfterParents(ctx, parent); err != nil {
			return err
		}
		// In a cycle the parent is itself waiting, so it is read once more, for its indexes alone.
		if !r.indexed[parent] {
			if err := r.scan(ctx, parent, false); err != nil {
				return err
			}
		}
	}
	return r.scan(ctx, source, true)
}

// parents returns the sources that this one joins to by a condition.
func (s *LogicalSource) parents() (parents []*LogicalSource) {
	for _, m := range s.TriplesMaps {
		for _, property := range m.Properties {
			for _, join := range property.Joins {
				if join.target != nil {
					parents = append(parents, join.Parent.Source)
				}
			}
		}
	}
	return parents
}

// scan reads a source once. It fills the source's indexes, unless they are full, and may emit its quads.
func (r *run) scan(ctx context.Context, source *LogicalSource, emitting bool) error {
	rows, err := r.from.Open(ctx, source)
	if err != nil {
		return source.blame(err)
	}
	defer rows.Close()
	var filling []*joinTarget
	if !r.indexed[source] {
		filling, r.indexed[source] = source.indexes, true
	}
	for _, target := range filling {
		r.indexes[target] = newJoinIndex(r.pool)
	}
	current := newRow(r, source, rows)
	for {
		if current.number%rowsPerCheck == 0 {
			if err := cmp.Or(ctx.Err(), r.pool.Err()); err != nil {
				return err
			}
		}
		unreadable, err := current.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return source.blame(err)
		}
		for _, target := range filling {
			current.addTo(r.indexes[target], target)
		}
		if emitting {
			if err := r.emitRow(current, unreadable); err != nil {
				return err
			}
		}
	}
	if err := r.pool.Err(); err != nil || !emitting {
		return err
	}
	return r.finish(current)
}

func (r *run) finish(last *row) error {
	if err := last.flush(); err != nil {
		return err
	}
	if doubtful, ok := last.rows.(interface{ Warnings() []string }); ok {
		for _, warning := range doubtful.Warnings() {
			r.onWarning(warning)
		}
	}
	r.onSourceRead(last.source, last.number)
	return nil
}

// emitRow makes all the quads of a row before it emits any.
func (r *run) emitRow(current *row, unreadable *table.RowError) error {
	if unreadable != nil {
		return r.onDataError(current.dataError(current.source.TriplesMaps[0], unreadable.Position, unreadable.Reason))
	}
	earlier := len(current.products)
	for _, m := range current.source.TriplesMaps {
		if current.apply(m); current.fault != nil {
			current.products = current.products[:earlier]
			return r.onDataError(current.dataError(m, current.rows.Position(), current.fault.Error()))
		}
	}
	if len(current.text)+len(current.products) >= gatheredBytes {
		return current.flush()
	}
	return nil
}

// blame names the triples maps that read a source which failed.
func (s *LogicalSource) blame(err error) error {
	const mostNamed = 5
	var names []string
	for _, m := range s.TriplesMaps[:min(len(s.TriplesMaps), mostNamed)] {
		names = append(names, m.Name)
	}
	return fmt.Errorf("triples map %s: %w", strings.Join(names, " or "), err)
}
