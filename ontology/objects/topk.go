package objects

import (
	"context"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// maxPointLookups is the most matches whose keys are read one by one. For more, a query is faster.
const maxPointLookups = 256

// A listing is the objects that are paged through, described twice: as a pattern for the query, and
// as conditions for the ordered scan.
type listing struct {
	query   *query
	pattern algebra.Pattern // binds self
	// anchor, unless nil, asks that a field have one of some values. The objects are then the IRIs
	// and blank nodes that meet both it and the filter.
	anchor *condition
	filter *Filter
}

// A topK keeps the first positions after a cursor's, of those that it is offered. They are not
// chosen by a FILTER and ORDER BY, because SPARQL's < does not order blank nodes, or values of
// different kinds.
type topK struct {
	*ordering
	data  *graph.Snapshot
	after *position // may be nil
	size  int
	best  []*position

	predicates []graph.ID // of the paths, if each is one field
	values     graph.Cursor
	row, value position
	keys       []position
	terms      []rdf.Term
	text       []byte
}

// first returns the first n positions after a cursor's.
//
// A query finds the matches quickly if they are few, and an orderedScan finds the first ones quickly if
// they are many. Which holds is not known beforehand, so the two take turns, and the first to finish
// ends both.
func (o *ordering) first(ctx context.Context, v View, l listing, after *position, n int) ([]*position, error) {
	s := &topK{ordering: o, data: v.Data, after: after, size: n}
	if o.crossesLinks() {
		return s.fromGroups(ctx, v, l)
	}
	s.prepareKeys()
	w := orderedScan{topK: s, listing: l, view: v}
	turns := interleaver{work: w.steps(ctx), rowsUntilTurn: headStart}
	defer turns.stop()
	// Only the query can stop a slow regular expression, and say that it has.
	mayScan, allowance := l.anchor != nil && !l.filter.root.hasRegexp(), maxPointLookups
	for terms, err := range l.query.rows(ctx, v, l.pattern, []algebra.Var{self}) {
		if err != nil {
			return nil, err
		}
		if allowance--; allowance >= 0 || len(o.paths) == 0 {
			s.offerObject(terms[0])
		}
		if mayScan && turns.finishes() {
			return s.best, w.err
		}
	}
	if allowance < 0 && len(o.paths) > 0 {
		return s.fromGroups(ctx, v, l)
	}
	return s.best, nil
}

// fromGroups has the query work out every object's keys.
func (s *topK) fromGroups(ctx context.Context, v View, l listing) ([]*position, error) {
	p, columns := s.rows(l.query, l.pattern)
	for terms, err := range l.query.rows(ctx, v, p, columns) {
		if err != nil {
			return nil, err
		}
		s.offer(terms)
	}
	return s.best, nil
}

func (s *topK) prepareKeys() {
	s.keys = make([]position, len(s.paths))
	for _, path := range s.paths {
		s.predicates = append(s.predicates, lookUp(s.data, path[0].Predicate))
	}
}

// offerObject reads the keys of an object, unless the first one already rules it out.
func (s *topK) offerObject(object rdf.Term) {
	s.terms = s.terms[:0]
	if len(s.paths) > 0 {
		node := lookUp(s.data, object)
		for i := range s.paths {
			s.readKey(i, node)
			if i == 0 && (s.isBefore(&s.keys[0], 1) || s.isBeyond(&s.keys[0], 1)) {
				return
			}
			s.terms = append(s.terms, s.keys[i].terms[0])
		}
	}
	s.terms = append(s.terms, object)
	s.offer(s.terms)
}

// readKey sets keys[i] to the value of a node's field that sorts first.
func (s *topK) readKey(i int, node graph.ID) {
	key, field, order := &s.keys[i], s.paths[i][0], graph.PSO
	key.borrow([]rdf.Term{{}})
	if s.predicates[i] == graph.None {
		return
	}
	if field.Inverse {
		order = graph.POS
	}
	s.values.Reset(s.data, order)
	s.values.Seek(field.quad(node, s.predicates[i], graph.None))
	for q, ok := s.values.Next(); ok; q, ok = s.values.Next() {
		s.text = s.data.AppendKey(s.text[:0], field.valueOf(q))
		s.value.borrow([]rdf.Term{rdf.Borrow(s.text)})
		if compareKeys(&s.value, key, s.descending[i:i+1]) < 0 {
			// The key takes over the value's memory.
			s.value.text, s.text = s.text, key.text
			*key, s.value = s.value, *key
		}
	}
}

// isBefore reports whether a position's leading keys sort before the cursor's.
func (s *topK) isBefore(p *position, keys int) bool {
	return s.after != nil && compareKeys(p, s.after, s.descending[:keys]) < 0
}

// isBeyond reports whether the topK is full, and a position's leading keys sort after all of it.
func (s *topK) isBeyond(p *position, keys int) bool {
	return len(s.best) == s.size && compareKeys(p, s.best[s.size-1], s.descending[:keys]) > 0
}

// offer takes the terms of a position, which it may have been offered before.
func (s *topK) offer(terms []rdf.Term) {
	s.row.borrow(terms)
	if s.isBeyond(&s.row, len(terms)) || s.after != nil && s.compare(&s.row, s.after) <= 0 {
		return
	}
	at, repeated := slices.BinarySearchFunc(s.best, &s.row, s.compare)
	if repeated {
		return
	}
	var kept *position
	if last := s.size - 1; len(s.best) == s.size {
		kept, s.best = s.best[last], s.best[:last]
	} else {
		kept = &position{}
	}
	kept.keep(s.row.terms)
	s.best = slices.Insert(s.best, at, kept)
}

// An interleaver runs some work in turns with a query. The work yields what each of its steps will cost,
// counted in the query's rows, and takes the step when the query has given that many.
type interleaver struct {
	work          iter.Seq[int]
	rowsUntilTurn int
	next          func() (int, bool)
	end           func()
}

// finishes counts one row of the query, takes a step of the work if that is due, and
// reports whether the work is done.
func (p *interleaver) finishes() bool {
	if p.rowsUntilTurn--; p.rowsUntilTurn > 0 {
		return false
	}
	if p.next == nil {
		p.next, p.end = damage.Pull(p.work)
	}
	cost, more := p.next()
	p.rowsUntilTurn = cost
	return !more
}

func (p *interleaver) stop() {
	if p.end != nil {
		p.end()
	}
}
