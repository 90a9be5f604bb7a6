package mapping

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/table"
)

// multiValued rows, such as JSON's, may have several values for one reference.
type multiValued interface {
	// Values returns those of a column in the last row. None is null.
	Values(column int) []table.Value
}

// A row is the current one of a scan, and what has been made of it. Its terms borrow from text, which
// only grows until its products are emitted, so mapping a row allocates nothing.
type row struct {
	run    *run
	source *LogicalSource
	rows   table.Rows
	multi  multiValued // nil for most sources
	number int
	values [][]table.Value // by column

	text     []byte
	terms    []rdf.Term
	products []product
	fault    error // the first data error

	identity    string // see identify
	occurrences *keyTable
	// parents has the objects of the last join that was emitted.
	parents []rdf.Term
}

// A product stands for the quad of each combination of its terms.
type product struct {
	Origin
	subjects, predicates, objects, graphs []rdf.Term
	// lookup, for a join, finds the objects.
	lookup lookup
}

var onlyDefaultGraph = []rdf.Term{{}}

func newRow(r *run, source *LogicalSource, rows table.Rows) *row {
	multi, _ := rows.(multiValued)
	return &row{run: r, source: source, rows: rows, multi: multi, values: make([][]table.Value, len(source.Columns))}
}

// next moves to the next row, some of whose cells may be unreadable.
func (r *row) next() (unreadable *table.RowError, err error) {
	cells, err := r.rows.Next()
	if err != nil {
		if unreadable, _ = errors.AsType[*table.RowError](err); unreadable == nil {
			return nil, err
		}
	}
	r.number++
	r.fault, r.identity = nil, ""
	if len(r.products) == 0 {
		r.text, r.terms = r.text[:0], r.terms[:0]
	}
	for i := range r.values {
		switch {
		case r.multi != nil:
			r.values[i] = r.multi.Values(i)
		case i >= len(cells) || cells[i].Null:
			r.values[i] = nil
		default:
			r.values[i] = cells[i : i+1]
		}
		// The reader of tabular files finds their nulls itself, before it rewrites numbers and dates.
		if len(r.source.Options.Nulls) > 0 && r.source.Format != Tabular && slices.ContainsFunc(r.values[i], r.isNull) {
			r.values[i] = slices.DeleteFunc(slices.Clone(r.values[i]), r.isNull)
		}
	}
	return unreadable, nil
}

func (r *row) isNull(v table.Value) bool { return slices.Contains(r.source.Options.Nulls, v.Text) }

func (r *row) fail(format string, args ...any) {
	if r.fault == nil {
		r.fault = fmt.Errorf(format, args...)
	}
}

// apply adds the products of a triples map.
func (r *row) apply(m *TriplesMap) {
	subjects := r.generate(m, m.Subject)
	if len(subjects) == 0 {
		return
	}
	if most := r.run.mapping.MaxSubjectBytes; most > 0 && slices.ContainsFunc(subjects, func(s rdf.Term) bool { return len(s.Key()) > most }) {
		r.fail("the subject is longer than %d bytes", most)
	}
	for i := range m.Properties {
		property := &m.Properties[i]
		predicates, graphs := r.generateAll(m, property.Predicates), r.generateAll(m, property.Graphs)
		// A graph map whose value is null adds no graph, and a triple with none is in the default graph (R2RML 11.1).
		if len(graphs) == 0 {
			graphs = onlyDefaultGraph
		}
		add := func(objects []rdf.Term, l lookup) {
			if len(objects) > 0 || l.index != nil {
				r.products = append(r.products, product{Origin{m, r.number}, subjects, predicates, objects, graphs, l})
			}
		}
		add(r.generateAll(m, property.Objects), lookup{})
		for j := range property.Joins {
			join := &property.Joins[j]
			if join.target == nil {
				add(r.generate(join.Parent, join.Parent.Subject), lookup{})
				continue
			}
			for _, key := range r.keys(join.ChildKey) {
				add(nil, r.run.indexes[join.target].lookup(key.Key()))
			}
		}
	}
}

// flush emits the products. It first reads where each join will look: no branch depends on those reads, so
// the processor waits for their cache misses all at once.
func (r *row) flush() error {
	var sum byte
	for i := range r.products {
		if l := &r.products[i].lookup; l.index != nil {
			sum += l.touch()
		}
	}
	runtime.KeepAlive(sum)
	for i := range r.products {
		if err := r.emit(&r.products[i]); err != nil {
			return err
		}
	}
	r.products = r.products[:0]
	return nil
}

func (r *row) emit(p *product) error {
	objects := p.objects
	if p.lookup.index != nil {
		r.parents = p.lookup.subjects(r.parents)
		objects = r.parents
	}
	for _, graph := range p.graphs {
		if !graph.IsZero() && slices.Contains(defaultGraphs, graph) {
			graph = rdf.Term{}
		}
		for _, subject := range p.subjects {
			for _, predicate := range p.predicates {
				for _, object := range objects {
					q := rdf.Quad{S: subject, P: predicate, O: object, G: graph}
					if !graph.IsZero() && p.Map.blanksByGraph {
						q.S, q.O = inGraph(subject, graph), inGraph(object, graph)
					}
					if err := r.run.emit(p.Origin, q); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// inGraph gives a blank node a label of its own in each named graph (R2RML 9.1).
func inGraph(term, graph rdf.Term) rdf.Term {
	if !term.IsBlank() {
		return term
	}
	sum := sha256.Sum256([]byte(graph.Value()))
	return rdf.Blank(fmt.Sprintf("%s-%x", term.Value(), sum[:12]))
}

// identify returns a name for the row that follows from its values, so that it does not change when other
// rows come and go. Rows with equal values are told apart by counting them.
func (r *row) identify() string {
	if r.identity != "" {
		return r.identity
	}
	var encoded []byte
	for _, values := range r.values {
		encoded = fmt.Appendf(encoded, "%d:", len(values))
		for _, v := range slices.SortedFunc(slices.Values(values), func(a, b table.Value) int { return cmp.Compare(a.Text, b.Text) }) {
			encoded = sized.Append(sized.Append(encoded, v.Text), v.Datatype.Key())
		}
	}
	if r.occurrences == nil {
		r.occurrences = newKeyTable(r.run.pool)
	}
	sum := sha256.Sum256(encoded)
	place, _ := r.occurrences.insert(string(sum[:16]), "")
	count := r.occurrences.number(place) + 1
	r.occurrences.setNumber(place, count)
	r.identity = fmt.Sprintf("%xn%d", sum[:16], count)
	return r.identity
}

func (r *row) dataError(failed *TriplesMap, position, reason string) *DataError {
	err := &DataError{Map: failed, Position: position, Reason: reason}
	seen := map[rdf.Term]bool{}
	add := func(subject rdf.Term) {
		if !seen[subject] {
			seen[subject] = true
			err.Subjects = append(err.Subjects, subject.Clone())
		}
	}
	for _, subject := range r.generate(failed, failed.Subject) {
		add(subject)
	}
	eachSubject(r, add)
	return err
}
