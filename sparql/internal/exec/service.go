package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// bindingsPerRequest bounds the rows of the VALUES sent to an endpoint.
const bindingsPerRequest = 256

// Remote evaluates patterns at other endpoints.
type Remote interface {
	// Select calls emit with the values of columns in each solution of a pattern. The terms may be
	// borrowed, and their blank nodes are not those of the local dataset.
	Select(ctx context.Context, endpoint rdf.Term, pattern algebra.Pattern, columns []algebra.Var, emit func([]rdf.Term) error) error
}

// A service joins rows with the answer of an endpoint. It holds rows back, so that one request
// carries the bindings of many.
type service struct {
	step     *plan.Service
	prober   prober
	inputs   []algebra.Var
	held     Batch
	request  serviceRequest
	complete map[graph.ID]*hashTable // by endpoint: answers to a request without bindings
}

// A serviceRequest is the held rows that one request serves.
type serviceRequest struct {
	endpoint graph.ID
	bindings rowSet
	rows     []int
}

func (rt *runtime) newService(step *plan.Service, next operator, wanted demand) (operator, demand) {
	s := &service{step: step, held: rt.newRow(), complete: map[graph.ID]*hashTable{}}
	rt.initOutput(&s.prober.out, &step.Header, next, wanted.live)
	s.prober.prepare(step.Columns, step.Possible.Intersect(step.Adds), step.Possible)
	if step.Endpoint.IsVar() {
		wanted = wanted.reading(algebra.SetOf(step.Endpoint.Var))
	}
	wanted = wanted.reading(step.Adds)
	s.inputs = rt.list(wanted.live.Intersect(step.Possible))
	for _, v := range s.inputs {
		s.held.cols[v] = rt.ids(maxBatch)
	}
	return s, wanted
}

func (s *service) start(*Batch) { s.held.n = 0 }

func (s *service) push(in *Batch) error {
	if s.held.n+in.n > maxBatch {
		if err := s.finish(); err != nil {
			return err
		}
	}
	for _, v := range s.inputs {
		copy(s.held.cols[v][s.held.n:], in.column(v))
	}
	s.held.n += in.n
	return nil
}

func (s *service) finish() error {
	if s.held.n == 0 {
		return nil
	}
	defer s.start(nil)
	s.prober.out.begin(&s.held)
	sent := slices.DeleteFunc(s.step.Sendable.Slice(), func(v algebra.Var) bool {
		return slices.ContainsFunc(s.held.column(v), s.cannotSend)
	})
	r, key := &s.request, make([]graph.ID, len(sent))
	r.bindings.free(s.prober.out.rt.env)
	r.bindings, r.rows = newRowSet(len(sent)), r.rows[:0]
	spellings := s.spellingNumbers(sent)
	for _, row := range s.rowsByEndpoint(spellings) {
		endpoint := valueOf(s.step.Endpoint, &s.held, row)
		s.held.readRow(key, sent, row)
		full := r.bindings.n == bindingsPerRequest && r.bindings.find(key) < 0
		if len(r.rows) > 0 && (endpoint != r.endpoint || full || spellings[row] != spellings[r.rows[0]]) {
			if err := s.serve(sent); err != nil {
				return err
			}
		}
		r.endpoint, r.rows = endpoint, append(r.rows, row)
		if _, _, err := r.bindings.insert(s.prober.out.rt.env, key); err != nil {
			return err
		}
	}
	return s.serve(sent)
}

// cannotSend reports whether a value has no safe form in the VALUES of SPARQL 1.1. An escape would
// not keep a stray ">" inside its IRI, since escapes are undone before a query is parsed.
func (s *service) cannotSend(id graph.ID) bool {
	const notInIRI = "<>\"{}|^`\\"
	unsafe := func(iri rdf.Term) bool {
		return strings.ContainsFunc(iri.Value(), func(r rune) bool { return r <= ' ' || strings.ContainsRune(notInIRI, r) })
	}
	switch term := s.prober.out.rt.env.Term(id); {
	case term.IsIRI():
		return unsafe(term)
	case term.IsLiteral():
		return term.Direction() != rdf.NoDirection || unsafe(term.Datatype())
	default:
		return true
	}
}

func (s *service) rowsByEndpoint(spellings []int) []int {
	rows := make([]int, s.held.n)
	for i := range rows {
		rows[i] = i
	}
	slices.SortStableFunc(rows, func(a, b int) int {
		return cmp.Or(cmp.Compare(valueOf(s.step.Endpoint, &s.held, a), valueOf(s.step.Endpoint, &s.held, b)), spellings[a]-spellings[b])
	})
	return rows
}

// serve makes the request that has been put together, and joins its rows with the answer.
func (s *service) serve(sent []algebra.Var) error {
	r, out := &s.request, &s.prober.out
	answer := s.complete[r.endpoint]
	if answer == nil {
		var err error
		if answer, err = s.fetch(sent); err != nil {
			return err
		}
		if len(sent) == 0 {
			s.complete[r.endpoint] = answer
		} else {
			defer answer.free(out.rt.env)
		}
	}
	for _, row := range r.rows {
		if err := s.prober.probe(answer, row); err != nil {
			return err
		}
	}
	r.bindings.clear()
	r.rows = r.rows[:0]
	return out.flush()
}

// fetch returns the endpoint's answer. Under SILENT a failure is one solution that binds nothing.
func (s *service) fetch(sent []algebra.Var) (*hashTable, error) {
	rt := s.prober.out.rt
	answer, row := &hashTable{table: table{width: len(s.step.Columns)}}, make([]graph.ID, len(s.step.Columns))
	var own error // A failure here is not the endpoint's, so SILENT must not hide it.
	respell := s.respeller(sent)
	err := s.ask(sent, func(terms []rdf.Term) error {
		for i, term := range terms {
			row[i] = rt.env.ID(term)
		}
		respell(row, terms)
		if own = s.prober.makeRoom(answer, 1); own == nil {
			own = answer.addRow(rt.env, row)
		}
		return own
	})
	if stop := cmp.Or(own, rt.check()); stop != nil {
		return nil, stop
	}
	if err != nil && s.step.Pattern.Silent && !errors.Is(err, spill.ErrNoRoom) {
		answer.free(rt.env)
		answer = &hashTable{table: table{width: len(row)}}
		clear(row)
		err = answer.addRow(rt.env, row)
	}
	if err != nil {
		return nil, err
	}
	return answer, s.prober.index(answer)
}

func (s *service) ask(sent []algebra.Var, emit func([]rdf.Term) error) error {
	rt, r := s.prober.out.rt, &s.request
	endpoint := rt.env.Term(r.endpoint)
	if !endpoint.IsIRI() {
		return fault.New(fault.InvalidArguments, "the variable that names a SERVICE must be bound to an IRI by a pattern beside it")
	}
	pattern := s.step.Pattern.Input
	if len(sent) > 0 {
		values := &algebra.Values{Vars: sent, Rows: make([][]rdf.Term, r.bindings.n)}
		for i := range values.Rows {
			for _, id := range r.bindings.row(i) {
				values.Rows[i] = append(values.Rows[i], rt.env.Term(id))
			}
		}
		pattern = &algebra.Join{Inputs: []algebra.Pattern{values, pattern}}
	}
	return rt.options.Remote.Select(rt.ctx, endpoint, pattern, s.step.Columns, emit)
}
