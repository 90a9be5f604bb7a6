package sparql

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// planLifetime bounds how stale NOW() can be in a prepared query, and how many computed terms its
// runs can pile up. It is longer if some run was slow, as that may have built a table for the others.
const planLifetime = 100 * time.Millisecond

// Prepared is a query that is run many times with different values for some of its variables, as
// SHACL's pre-binding does it: a value holds in every pattern and expression that names its
// variable. Runs on one snapshot share a plan. It is safe for concurrent use.
//
// A regular expression that does not compile is only an expression error here. Such a query is stored,
// and refusing it at each run would stop every write to the dataset that holds it.
type Prepared struct {
	query *algebra.Query
	// vars has the variables for each name. A subquery has its own for a name it does not project.
	vars [][]algebra.Var
	idle sync.Pool // of *keptEvaluation
}

type keptEvaluation struct {
	*evaluation
	defaultGraph graph.ID
	budget       keptBudget
	planned      time.Time
	slowestRun   time.Duration
	reads        *graph.ReadSet
	functions    *Functions
}

// A keptBudget is the part of a budget that can be compared.
type keptBudget struct {
	limit, spillAbove int64
	space             *spill.Space
}

func keptBudgetOf(a *Answer) keptBudget {
	b := a.options.Memory
	return keptBudget{b.Limit, b.SpillAbove, cmp.Or(b.Spill, spill.FromContext(a.ctx))}
}

// Prepare prepares a query whose variables with these names, given without "?", will be pre-bound.
// The query need not use them all.
func Prepare(query *algebra.Query, preBound ...string) *Prepared {
	p := &Prepared{query: query, vars: make([][]algebra.Var, len(preBound))}
	for v, info := range query.Vars {
		if i := slices.Index(preBound, info.Name); i >= 0 && info.Name != "" {
			p.vars[i] = append(p.vars[i], algebra.Var(v))
		}
	}
	return p
}

// Query returns the answer with one value for each pre-bound name. The zero Term binds nothing.
func (p *Prepared) Query(ctx context.Context, snapshot *graph.Snapshot, values []rdf.Term, options Options) *Answer {
	options.prepared = true
	a := Query(ctx, snapshot, p.query, options)
	if options.dataset(nil) == nil && options.Memory.Claim == nil { // a kept plan holds on to both
		a.prepared = p
	}
	for i, vars := range p.vars {
		for _, v := range vars {
			if !values[i].IsZero() {
				a.preBound, a.values = append(a.preBound, v), append(a.values, values[i])
			}
		}
	}
	return a
}

func (p *Prepared) evaluate(a *Answer, use func(*evaluation) error) error {
	kept, _ := p.idle.Get().(*keptEvaluation)
	if kept != nil && !kept.suits(a) {
		kept.close()
		kept = nil
	}
	began := time.Now()
	if kept == nil {
		e, err := a.newEvaluation(nil)
		if err != nil {
			return err
		}
		kept = &keptEvaluation{e, a.options.defaultGraph(a.snapshot), keptBudgetOf(a), began, 0, a.snapshot.ReadSet(), a.options.Functions}
	}
	reusable := false
	defer func() {
		if reusable {
			p.idle.Put(kept)
		} else {
			kept.close()
		}
	}()
	err := use(kept.evaluation)
	kept.slowestRun = max(kept.slowestRun, time.Since(began))
	// The pool drops what it holds without closing it.
	reusable = err == nil && kept.plan.Env.Err() == nil && !kept.plan.Volatile && !kept.plan.Env.HasFiles()
	return err
}

func (k *keptEvaluation) suits(a *Answer) bool {
	return k.plan.Snapshot == a.snapshot && k.reads == a.snapshot.ReadSet() && slices.Equal(k.plan.PreBound, a.preBound) &&
		k.defaultGraph == a.options.defaultGraph(a.snapshot) && k.budget == keptBudgetOf(a) && k.functions == a.options.Functions &&
		time.Since(k.planned) < max(planLifetime, 20*k.slowestRun)
}
