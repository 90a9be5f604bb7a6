package exec

import (
	"fmt"
	"slices"

	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// An operator is given batches, none of them empty.
type operator interface {
	push(in *Batch) error
}

// A stage is an operator that keeps state from one batch of a run to the next.
type stage interface {
	operator
	// start forgets the previous run.
	start(seed *Batch)
	// finish pushes on whatever the stage has held back.
	finish() error
}

// A pipeline is the operators of a list of steps.
type pipeline struct {
	head   operator
	stages []stage
	stop   stopSignal
}

// A stopSignal is the error with which an operator tells those before it that it wants no more rows.
// It goes no further than the pipeline that it belongs to.
type stopSignal struct{ _ byte } // not of size zero, so that each has an address of its own

func (*stopSignal) Error() string { return "no more rows are wanted" }

// run passes one batch through the pipeline, to the end.
func (p *pipeline) run(seed *Batch) error {
	for _, s := range p.stages {
		s.start(seed)
	}
	if err := p.head.push(seed); p.failed(err) {
		return err
	}
	for _, s := range p.stages {
		if err := s.finish(); p.failed(err) {
			return err
		}
	}
	return nil
}

func (p *pipeline) failed(err error) bool {
	return err != nil && err != error(&p.stop) //nolint:errorlint // it is never wrapped
}

// A demand is what the rest of a query wants of some rows.
type demand struct {
	live           algebra.VarSet
	ignoresRepeats bool
	// decided, inside EXISTS or MINUS, tells which outer rows need no more matches.
	decided *matchSet
}

func (n demand) reading(vars algebra.VarSet) demand {
	n.live = n.live.Union(vars)
	return n
}

// operatorBytes is about what an operator and its cursor take beside their buffers.
const operatorBytes = 2 << 10

// build fills p with the operators of steps, which push to last, and returns what they need.
func (rt *runtime) build(p *pipeline, steps []plan.Step, last operator, wanted demand) demand {
	p.head = last
	for _, step := range slices.Backward(steps) {
		rt.fail(rt.env.Reserve(operatorBytes))
		if rt.err != nil {
			break
		}
		if rt.options.Actuals != nil {
			p.head = &counter{rt.options.Actuals, step, p.head}
		}
		p.head, wanted = rt.operator(p, step, p.head, wanted)
		wanted.live = wanted.live.Intersect(step.Info().Possible)
		if s, ok := p.head.(stage); ok {
			p.stages = append(p.stages, s)
		}
	}
	slices.Reverse(p.stages)
	return wanted
}

func (rt *runtime) operator(p *pipeline, step plan.Step, next operator, wanted demand) (operator, demand) {
	switch step := step.(type) {
	case *plan.Scan:
		return rt.newScan(step, next, wanted)
	case *plan.Tally:
		return rt.newTally(step, next, wanted)
	case *plan.Closure:
		return rt.newClosure(step, next, wanted)
	case *plan.Graphs:
		return rt.newGraphs(step, next, wanted)
	case *plan.Filter:
		return rt.newFilter(step, next, wanted)
	case *plan.Extend:
		return rt.newExtend(step, next, wanted)
	case *plan.Union:
		return rt.newUnion(step, next, wanted)
	case *plan.Optional:
		return rt.newOptional(step, next, wanted)
	case *plan.Exists:
		return rt.newExists(step, next, wanted)
	case *plan.Join:
		return rt.newJoin(step, next, wanted)
	case *plan.Service:
		return rt.newService(step, next, wanted)
	case *plan.Aggregate:
		return rt.newAggregate(step, next, wanted)
	case *plan.Sort:
		return rt.newSort(step, next, wanted)
	case *plan.Distinct:
		return rt.newDistinct(step, next, wanted)
	case *plan.Slice:
		return rt.newSlice(step, next, wanted, &p.stop)
	default:
		panic(fmt.Sprintf("exec: unknown step %T", step))
	}
}

// A counter counts the rows of a step, for explaining a plan.
type counter struct {
	actuals map[plan.Step]int64
	step    plan.Step
	next    operator
}

func (c *counter) push(in *Batch) error {
	c.actuals[c.step] += int64(in.n)
	return c.next.push(in)
}
