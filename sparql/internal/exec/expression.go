package exec

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

type filter struct {
	selector
	test *expr.Expr
}

func (rt *runtime) newFilter(step *plan.Filter, next operator, wanted demand) (operator, demand) {
	if step.Volatile {
		wanted = rt.singly(wanted)
	}
	f := &filter{rt.newSelector(&step.Header, next, wanted.live), rt.compile(step.Expr)}
	wanted.ignoresRepeats = wanted.ignoresRepeats && !step.Volatile
	return f, wanted.reading(algebra.ExprVars(step.Expr))
}

func (f *filter) push(in *Batch) error {
	rows, err := f.test.Filter(in.cols, in.n, f.buffer(in))
	if err != nil {
		return err
	}
	return f.pass(in, rows)
}

type extend struct {
	selector
	step     *plan.Extend
	value    *expr.Expr // nil if the expression is a variable
	values   []graph.ID
	extended Batch
	carried  []algebra.Var
	// compares says that some rows may be dropped.
	compares bool
}

func (rt *runtime) newExtend(step *plan.Extend, next operator, wanted demand) (operator, demand) {
	if step.Volatile {
		wanted = rt.singly(wanted)
	}
	target := algebra.SetOf(step.Var)
	e := &extend{step: step, extended: rt.newRow(), compares: step.Required || step.Possible.Has(step.Var)}
	e.selector = selector{rt: rt, next: next, chosen: rt.newSelection(rt.among(wanted.live, step.Possible.Union(target)))}
	e.carried = rt.list(rt.among(wanted.live, step.Possible))
	if _, isVar := step.Expr.(algebra.Var); !isVar {
		e.value = rt.compile(step.Expr)
	}
	wanted.ignoresRepeats = wanted.ignoresRepeats && !step.Volatile
	return e, wanted.reading(algebra.ExprVars(step.Expr).Union(target))
}

func (e *extend) push(in *Batch) error {
	values := e.rt.atLeast(&e.values, in.n)
	if !e.step.Continues {
		e.rt.env.NextSolutions()
	}
	if e.value == nil {
		copy(values, in.column(e.step.Expr.(algebra.Var)))
	} else if err := e.value.Eval(in.cols, in.n, values); err != nil {
		return err
	}
	e.extended.share(in, e.carried)
	e.extended.cols[e.step.Var] = values
	if !e.compares {
		return e.next.push(&e.extended)
	}
	rows := e.buffer(in)
	for row, before := range in.column(e.step.Var) {
		if values[row] == graph.None {
			if e.step.Required {
				continue
			}
			values[row] = before
		}
		if before == graph.None || before == values[row] {
			rows = append(rows, int32(row))
		}
	}
	return e.pass(&e.extended, rows)
}
