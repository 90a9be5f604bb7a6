// Package exec runs plans on column batches of term IDs.
//
// A [Program] has an operator for each step, which pushes each [Batch] of its output to the next. An
// operator's first batches are small, so a query that needs few rows does little work, and only the
// variables that a later step reads are carried along. Below an aggregate, one row can stand for many equal
// solutions (repeats.go). A large scan and the steps after it run in pieces on the idle cores (parallel.go). A
// [Template] makes quads of the solutions.
//
// When the budget presses, groups and distinct rows spill to hash partitions (partition.go), a sort to runs (sort.go),
// and the table of a join to a sorted file (spilledtable.go).
package exec

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// Options say what is wanted of a plan.
type Options struct {
	// Outputs are the variables that the caller reads.
	Outputs algebra.VarSet
	// IgnoresRepeats says that it does not matter how often a solution is given.
	IgnoresRepeats bool
	// SpareBytes is the memory that may go to hash tables which a query could do without.
	SpareBytes int64
	Remote     Remote
	// Actuals, unless nil, receives the number of rows that each step gives.
	Actuals map[plan.Step]int64
	// Parallelism says when a program may use more goroutines than its caller's.
	Parallelism Parallelism
}

// A Program is a plan made ready to run, any number of times, by one goroutine.
type Program struct {
	rt     runtime
	tables sharedTables
	root   pipeline
	seed   Batch
	emit   func(*Batch) error
}

// runtime is what the operators of one goroutine of a program share.
type runtime struct {
	ctx      context.Context
	snapshot *graph.Snapshot
	env      *expr.Env
	width    int
	// repeats is the variable that says how many more solutions a row stands for.
	repeats  algebra.Var
	preBound []algebra.Var
	options  Options
	arena    *arena
	tables   *sharedTables
	// distributed is set while operators are built once for each branch of a union.
	distributed bool
	// fullBatches has operators skip their small first batches.
	fullBatches bool
	err         error // from building operators
}

// New builds the operators of a plan. Close the program after its last run.
func New(p *plan.Plan, options Options) (*Program, error) {
	if p.Volatile || options.Actuals != nil {
		options.Parallelism = Serial
	}
	program := &Program{rt: runtime{
		snapshot: p.Snapshot, env: p.Env, width: p.Width + 1, repeats: algebra.Var(p.Width), preBound: p.PreBound, options: options, arena: newArena(),
	}}
	rt := &program.rt
	rt.tables = &program.tables
	rt.tables.spareBytes.Store(options.SpareBytes)
	program.seed = rt.newRow()
	rt.buildFromSeed(&program.root, p.Steps, (*answer)(program), demand{live: options.Outputs, ignoresRepeats: options.IgnoresRepeats})
	if rt.err != nil {
		program.Close()
		return nil, rt.err
	}
	return program, nil
}

// Run evaluates the plan with a value for each pre-bound variable, and passes each batch of
// solutions to emit. It returns the first error, emit's included.
func (p *Program) Run(ctx context.Context, preBound []graph.ID, emit func(*Batch) error) error {
	p.rt.ctx, p.emit = ctx, emit
	p.rt.env.Watch(ctx)
	for i, v := range p.rt.preBound {
		p.rt.setCell(&p.seed, v, preBound[i])
	}
	if err := p.rt.check(); err != nil {
		return err
	}
	if err := p.root.run(&p.seed); err != nil {
		return err
	}
	return p.rt.env.Err()
}

// Close gives the program's buffers to other queries.
func (p *Program) Close() {
	p.rt.arena.release()
	p.rt.arena = nil
}

// answer is the operator at the end of a program.
type answer Program

func (a *answer) push(in *Batch) error { return a.emit(in) }

// check returns the reason to stop, if there is one. Every loop calls it at least once a batch.
func (rt *runtime) check() error {
	if err := rt.env.Yield(); err != nil {
		return err
	}
	return rt.env.Err()
}

// A ticker lets a loop that may give no rows call check now and then.
type ticker uint32

func (t *ticker) tick(rt *runtime) error {
	if *t++; *t%maxBatch != 0 {
		return nil
	}
	return rt.check()
}

func (rt *runtime) fail(err error) {
	if rt.err == nil {
		rt.err = err
	}
}

func (rt *runtime) compile(e algebra.Expr) *expr.Expr {
	compiled, err := rt.env.Compile(e)
	rt.fail(err)
	return compiled
}
