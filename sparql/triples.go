package sparql

import (
	"iter"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/exec"
)

// Triples yields the graph that answers a CONSTRUCT or a DESCRIBE, without repeats. A triple is valid
// until the next. An error comes last.
func (a *Answer) Triples() iter.Seq2[rdf.Quad, error] {
	return func(yield func(rdf.Quad, error) bool) {
		if err := a.eachTriple(func(triple rdf.Quad) bool { return yield(triple, nil) }); err != nil {
			yield(rdf.Quad{}, err)
		}
	}
}

func (a *Answer) eachTriple(yield func(rdf.Quad) bool) error {
	if a.query.Form != algebra.Construct && a.query.Form != algebra.Describe {
		return fault.New(fault.InvalidArguments, "only a CONSTRUCT or DESCRIBE query has triples")
	}
	return a.evaluate(func(e *evaluation) error {
		row := newDecoder(e.plan.Env, 3)
		defer row.release()
		emit := func(triple graph.Quad) error {
			row.set(0, triple.S)
			row.set(1, triple.P)
			row.set(2, triple.O)
			if !yield(rdf.Quad{S: row.terms[0], P: row.terms[1], O: row.terms[2]}) {
				return errEnough
			}
			return nil
		}
		if a.query.Form == algebra.Describe {
			return ignoreEnough(a.describe(e, emit))
		}
		return ignoreEnough(a.construct(e, emit))
	})
}

func (a *Answer) construct(e *evaluation, emit func(graph.Quad) error) error {
	if copiesOnePattern(a.query) {
		return a.solve(e, func(solutions *exec.Batch) error { return e.template.Instantiate(a.ctx, solutions, emit) })
	}
	triples := e.program.DistinctTriples(emit)
	defer triples.Free()
	err := a.solve(e, func(solutions *exec.Batch) error {
		if err := e.template.Instantiate(a.ctx, solutions, triples.Add); err != nil {
			return err
		}
		return triples.Flush()
	})
	if err != nil {
		return err
	}
	return triples.Finish()
}

// copiesOnePattern reports whether a CONSTRUCT gives the matches of one triple pattern as they are.
// They are distinct already, so such an export needs no memory.
func copiesOnePattern(q *algebra.Query) bool {
	for pattern := q.Pattern; ; pattern = algebra.Inputs(pattern)[0] {
		switch pattern := pattern.(type) {
		case *algebra.BGP:
			return len(q.Template) == 1 && len(pattern.Triples) == 1 && q.Template[0] == pattern.Triples[0]
		case *algebra.Graph:
			if pattern.Name.IsVar() {
				return false
			}
		case *algebra.Filter, *algebra.Slice, *algebra.OrderBy:
		default:
			return false
		}
	}
}

func (a *Answer) describe(e *evaluation, emit func(graph.Quad) error) error {
	describer := e.program.Describer(a.ctx, &e.plan.Dataset.Default, emit)
	var vars []algebra.Var
	for _, resource := range a.query.Resources {
		if resource.IsVar() {
			vars = append(vars, resource.Var)
		} else if err := describer.Describe(e.plan.Env.ID(resource.Term)); err != nil {
			return err
		}
	}
	if len(vars) == 0 {
		return nil
	}
	return a.solve(e, func(solutions *exec.Batch) error {
		for row := range solutions.Len() {
			for _, v := range vars {
				if err := describer.Describe(solutions.At(v, row)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
