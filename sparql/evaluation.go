package sparql

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/exec"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// An evaluation is a query made ready to run on one snapshot.
type evaluation struct {
	plan     *plan.Plan
	program  *exec.Program
	template *exec.Template // CONSTRUCT
	remote   endpoints
}

// newEvaluation plans the answer's query. Actuals may be nil.
func (a *Answer) newEvaluation(actuals map[plan.Step]int64) (_ *evaluation, err error) {
	q, env := a.query, a.options.newEnv(a.ctx, a.snapshot, a.query.Base)
	defer func() {
		if err != nil {
			env.Close()
		}
	}()
	statistics := a.snapshot.Unfiltered()
	if actuals != nil { // a plan that is shown must not rest on what a filter hides
		statistics = a.snapshot
	}
	planned, err := plan.New(a.ctx, plan.Input{
		Snapshot:   a.snapshot,
		Statistics: statistics,
		Env:        env,
		Dataset:    plan.NewDataset(env, a.options.dataset(q.Dataset), a.options.defaultGraph(a.snapshot)),
		Vars:       q.Vars,
		Pattern:    q.Pattern,
		PreBound:   a.preBound,
	})
	if err != nil {
		return nil, err
	}
	e := &evaluation{plan: planned, remote: endpoints{env: env, vars: q.Vars, base: q.Base}}
	wanted := a.options.execOptions(&e.remote)
	wanted.Actuals, wanted.IgnoresRepeats = actuals, q.Form != algebra.Select
	wanted.Outputs = algebra.SetOf(q.Projection...)
	for _, resource := range q.Resources {
		wanted.Outputs.AddNode(resource)
	}
	if q.Form == algebra.Construct {
		e.template = exec.NewTemplate(env, len(q.Template))
		for i := range q.Template {
			e.template.Add(&q.Template[i], algebra.Node{})
		}
		wanted.Outputs, wanted.IgnoresRepeats = e.template.Vars(), !e.template.HasBlanks()
	}
	e.program, err = exec.New(planned, wanted)
	return e, err
}

func (e *evaluation) close() {
	e.program.Close()
	e.plan.Env.Close()
}

// evaluate calls use with an evaluation, which it keeps for the next answer if that is allowed.
func (a *Answer) evaluate(use func(*evaluation) error) error {
	if a.prepared != nil {
		return asFault(a.prepared.evaluate(a, use))
	}
	e, err := a.newEvaluation(nil)
	if err != nil {
		return asFault(err)
	}
	defer e.close()
	return asFault(use(e))
}

// solve passes the solutions of the query's pattern to emit.
func (a *Answer) solve(e *evaluation, emit func(*exec.Batch) error) error {
	e.remote.options = &a.options
	defer e.remote.release()
	values := make([]graph.ID, len(a.values))
	for i, value := range a.values {
		values[i] = e.plan.Env.ID(value)
	}
	return e.program.Run(a.ctx, values, emit)
}
