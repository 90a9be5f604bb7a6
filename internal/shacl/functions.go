package shacl

import (
	"context"
	"errors"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
)

// maxCallDepth bounds the calls of SHACL functions within one another.
const maxCallDepth = 100

type callDepthKey struct{}

// addFunctions registers the model's functions, and those that its checks of consistency call.
func (p *Program) addFunctions() {
	p.Functions = new(sparql.Functions)
	for _, f := range p.Model.Functions {
		names := make([]string, len(f.Parameters))
		for i, parameter := range f.Parameters {
			names[i] = parameter.Name
		}
		query := p.Query(f.Query, f.Query.Parsed, names...)
		p.Functions.Add(f.IRI, sparql.Function{
			MaxArgs: len(names), TakesUnbound: true, Volatile: IsVolatile(f.Query),
			Call: func(ctx context.Context, data *graph.Snapshot, args []rdf.Term) (rdf.Term, error) {
				return p.call(ctx, data, f, query, args)
			},
		})
	}
	if p.Model.OWL {
		p.Functions.Add(rdf.IRI(shapes.ConsistencyNamespace+"within"), literalTest(isWithin))
		p.Functions.Add(rdf.IRI(shapes.ConsistencyNamespace+"before"), literalTest(isBefore))
	}
}

func (p *Program) call(ctx context.Context, data *graph.Snapshot, f *shapes.Function, query *Query, args []rdf.Term) (rdf.Term, error) {
	values := make([]rdf.Term, len(f.Parameters))
	copy(values, args)
	for i, parameter := range f.Parameters {
		if values[i].IsZero() && !parameter.Optional {
			return rdf.Term{}, nil
		}
	}
	depth, _ := ctx.Value(callDepthKey{}).(int)
	if depth == maxCallDepth {
		return rdf.Term{}, fault.New(fault.LimitExceeded, "functions call one another more than %d deep", maxCallDepth)
	}
	answer := query.prepared.Query(context.WithValue(ctx, callDepthKey{}, depth+1), data, values, p.queryOptions())
	if f.Query.Parsed.Form == algebra.Ask {
		holds, err := answer.Boolean()
		return boolean(holds), err
	}
	for row, err := range answer.Rows() {
		if cause, known := errors.AsType[*fault.Error](err); known {
			return rdf.Term{}, cause // without a line for each call on the way
		} else if err != nil {
			return rdf.Term{}, err
		}
		return row[0].Clone(), nil
	}
	return rdf.Term{}, nil
}

func (p *Program) queryOptions() sparql.Options {
	return sparql.Options{UnionDefaultGraph: true, Functions: p.Functions}
}

func boolean(b bool) rdf.Term {
	v := xsd.NewBoolean(b)
	return v.Term()
}

// Called returns a query and those of all the functions that it calls, directly or not.
func Called(q *shapes.Query) []*shapes.Query {
	queries := []*shapes.Query{q}
	for i := 0; i < len(queries); i++ {
		for _, f := range queries[i].Calls {
			if !slices.Contains(queries, f.Query) {
				queries = append(queries, f.Query)
			}
		}
	}
	return queries
}

// IsVolatile reports whether a query can give another answer on the same data.
func IsVolatile(q *shapes.Query) (volatile bool) {
	for _, called := range Called(q) {
		algebra.Walk(called.Parsed.Pattern, func(p algebra.Pattern) bool {
			for _, outermost := range algebra.Exprs(p) {
				algebra.WalkExpr(outermost, func(e algebra.Expr) bool {
					call, isCall := e.(*algebra.Call)
					volatile = volatile || isCall && (call.Func.IsVolatile() || call.Func == algebra.FuncNow)
					return true
				})
			}
			return true
		})
	}
	return volatile
}

// The reads of functions that are called deeper than this are not tied to their arguments, so that calls
// within calls cannot multiply.
const anchoredCallDepth = 3

// addCall adds what a call of a SHACL function reads. The known variables are those around it.
func (q queryReads) addCall(call *algebra.Call, known anchors) {
	f := q.functions[call.IRI]
	if f == nil {
		return
	}
	if q.callDepth >= anchoredCallDepth {
		if key := (unanchoredCall{q.origin, f}); !q.unanchored[key] {
			q.unanchored[key] = true
			q.addQuery(q.origin, f.Query, nil)
		}
		return
	}
	preBound := map[string]nfa.State{}
	for i, argument := range call.Args {
		if v, isVar := argument.(algebra.Var); isVar && known.has(algebra.VarNode(v)) {
			preBound[f.Parameters[i].Name] = known[v]
		}
	}
	q.callDepth++
	q.addQuery(q.origin, f.Query, preBound)
	q.callDepth--
}

type unanchoredCall struct {
	origin   nfa.State
	function *shapes.Function
}

// literalTest makes a function of a test that may decide nothing.
func literalTest(test func(a, b rdf.Term) (passes, decided bool)) sparql.Function {
	return sparql.Function{MinArgs: 2, MaxArgs: 2, Call: func(_ context.Context, _ *graph.Snapshot, args []rdf.Term) (rdf.Term, error) {
		if passes, decided := test(args[0], args[1]); decided {
			return boolean(passes), nil
		}
		return rdf.Term{}, nil
	}}
}

// isWithin decides only on the datatypes that OWL 2 has, which leaves out dates without a time, and durations.
func isWithin(literal, datatype rdf.Term) (within, decided bool) {
	isForeign := func(datatype rdf.Term) bool {
		kind := xsd.KindOf(datatype)
		return kind.IsDuration() || kind.IsMoment() && kind != xsd.DateTime
	}
	if !literal.IsLiteral() || isForeign(datatype) || isForeign(literal.Datatype()) {
		return false, false
	}
	return xsd.Contains(datatype, literal)
}

// isBefore reports whether two literals are sure to be different values, for just one of their two orders.
func isBefore(a, b rdf.Term) (before, decided bool) {
	x, y := xsd.Parse(a), xsd.Parse(b)
	isKnown := func(t rdf.Term, v xsd.Value) bool { return v.Kind() != xsd.None || t.Datatype() == vocab.RDFLangString }
	order := xsd.Compare(x, y)
	return a.Key() < b.Key() && order != xsd.Equal && order != xsd.Indeterminate, isKnown(a, x) && isKnown(b, y)
}
