package sparql

import (
	"context"
	"errors"
	"iter"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/exec"
)

// An Answer is the answer to a query. The query runs, and any error comes, each time that the answer
// is read; the snapshot must stay valid until then.
type Answer struct {
	ctx      context.Context
	snapshot *graph.Snapshot
	query    *algebra.Query
	options  Options

	prepared *Prepared
	preBound []algebra.Var
	values   []rdf.Term // of preBound
}

// Query returns the answer to a query on a snapshot.
func Query(ctx context.Context, snapshot *graph.Snapshot, query *algebra.Query, options Options) *Answer {
	return &Answer{ctx: ctx, snapshot: snapshot, query: query, options: options}
}

// errEnough ends a run whose reader wants no more.
var errEnough = errors.New("the reader has stopped")

func ignoreEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// Variables returns the names of the columns of a SELECT.
func (a *Answer) Variables() []string { return a.query.Vars.Names(a.query.Projection) }

// Rows yields the rows of a SELECT, in which the zero Term is an unbound variable. A row and its
// terms are valid until the next. An error comes last.
func (a *Answer) Rows() iter.Seq2[[]rdf.Term, error] {
	return func(yield func([]rdf.Term, error) bool) {
		if err := a.eachRow(func(row []rdf.Term) bool { return yield(row, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (a *Answer) eachRow(yield func([]rdf.Term) bool) error {
	if a.query.Form != algebra.Select {
		return fault.New(fault.InvalidArguments, "only a SELECT query has rows")
	}
	columns := a.query.Projection
	return a.evaluate(func(e *evaluation) error {
		row := newDecoder(e.plan.Env, len(columns))
		defer row.release()
		return ignoreEnough(a.solve(e, func(solutions *exec.Batch) error {
			for i := range solutions.Len() {
				for column, v := range columns {
					row.set(column, solutions.At(v, i))
				}
				if !yield(row.terms) {
					return errEnough
				}
			}
			return nil
		}))
	})
}

// Boolean returns the answer to an ASK.
func (a *Answer) Boolean() (bool, error) {
	if a.query.Form != algebra.Ask {
		return false, fault.New(fault.InvalidArguments, "only an ASK query has a boolean answer")
	}
	found := false
	err := a.evaluate(func(e *evaluation) error {
		return ignoreEnough(a.solve(e, func(*exec.Batch) error {
			found = true
			return errEnough
		}))
	})
	return found && err == nil, err
}
