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
	// grouping, unless nil, is a wish that the step before may be able to meet.
	grouping *grouping
}

func (n demand) reading(vars algebra.VarSet) demand {
	n.live = n.live.Union(vars)
	return n
}

// operatorBytes is about what an operator and its cursor take beside their buffers.
const operatorBytes = 2 << 10

// build fills p with the operators of steps, which push to last, and returns what they need.
func (rt *runtime) build(p *pipeline, steps []plan.Step, last operator, wanted demand) demand {
	p.head, wanted.grouping = last, nil
	return rt.prepend(p, steps, wanted)
}

// buildFromSeed is build for a pipeline that is given one row for each run.
func (rt *runtime) buildFromSeed(p *pipeline, steps []plan.Step, last operator, wanted demand) demand {
	p.head, wanted.grouping = last, nil
	if len(steps) == 0 {
		return wanted
	}
	streaming := slices.IndexFunc(steps, func(step plan.Step) bool { return !isStreaming(step) })
	if streaming < 0 {
		streaming = len(steps)
	}
	switch first := steps[0].(type) {
	case *plan.Scan:
		if rt.mayCut(first) {
			return rt.prependInPieces(p, steps, streaming, wanted)
		}
		_, wanted = rt.prependLeading(p, steps, wanted)
		return wanted
	case *plan.Union:
		if following, outer := steps[1:streaming], rt.distributed; rt.isWorthDistributing(first, following) {
			wanted = rt.prepend(p, steps[streaming:], wanted)
			rt.distributed = outer || len(following) > 0
			p.head, wanted = rt.newUnion(first, following, rt.buildFromSeed, p.head, wanted)
			rt.distributed = outer
			return wanted
		}
	}
	return rt.prepend(p, steps, wanted)
}

// prependLeading is prepend for steps whose first is a scan that is given one row.
func (rt *runtime) prependLeading(p *pipeline, steps []plan.Step, wanted demand) (*scan, demand) {
	wanted = rt.prepend(p, steps[1:], wanted)
	step, _ := steps[0].(*plan.Scan)
	leader := rt.newLeadingScan(step, rt.counted(step, p.head), wanted)
	p.head = leader
	return leader, rt.before(step, wanted.reading(step.Adds))
}

// prepend puts the operators of steps before those that p has.
func (rt *runtime) prepend(p *pipeline, steps []plan.Step, wanted demand) demand {
	for _, step := range slices.Backward(steps) {
		rt.fail(rt.env.Reserve(operatorBytes))
		if rt.err != nil {
			break
		}
		wanted.grouping = wanted.grouping.through(step)
		p.head, wanted = rt.operator(p, step, rt.counted(step, p.head), wanted)
		wanted = rt.before(step, wanted)
		if s, ok := p.head.(stage); ok {
			p.stages = slices.Insert(p.stages, 0, s)
		}
	}
	return wanted
}

// before drops from a demand the variables that no row has before a step.
func (rt *runtime) before(step plan.Step, wanted demand) demand {
	wanted.live = rt.among(wanted.live, step.Info().Possible)
	return wanted
}

// isStreaming reports whether a step has given all that it will for a batch by the time it takes the next.
func isStreaming(step plan.Step) bool {
	switch step := step.(type) {
	case *plan.Aggregate, *plan.Sort, *plan.Distinct, *plan.Slice, *plan.Service:
		return false
	case *plan.Filter:
		return !step.Volatile
	case *plan.Extend:
		return !step.Volatile && !step.Continues
	default:
		return true
	}
}

func (rt *runtime) operator(p *pipeline, step plan.Step, next operator, wanted demand) (operator, demand) {
	switch step := step.(type) {
	case *plan.Scan:
		return rt.newScan(step, next, wanted)
	case *plan.Closure:
		return rt.newClosure(step, next, wanted)
	case *plan.Graphs:
		return rt.newGraphs(step, next, wanted)
	case *plan.Filter:
		return rt.newFilter(step, next, wanted)
	case *plan.Extend:
		return rt.newExtend(step, next, wanted)
	case *plan.Union:
		return rt.newUnion(step, nil, rt.build, next, wanted)
	case *plan.Optional:
		return rt.newOptional(step, next, wanted)
	case *plan.Exists:
		return rt.newExists(step, next, wanted)
	case *plan.Join:
		return rt.newJoin(step, next, wanted)
	case *plan.Service:
		return rt.newService(step, next, rt.singly(wanted))
	case *plan.Aggregate:
		return rt.newAggregate(step, next, rt.singly(wanted))
	case *plan.Sort:
		return rt.newSort(step, next, rt.singly(wanted))
	case *plan.Distinct:
		return rt.newDistinct(step, next, rt.singly(wanted))
	case *plan.Slice:
		return rt.newSlice(step, next, rt.singly(wanted), &p.stop)
	default:
		panic(fmt.Sprintf("exec: unknown step %T", step))
	}
}

// A counter counts the rows of a step, for explaining a plan.
type counter struct {
	rt   *runtime
	step plan.Step
	next operator
}

func (rt *runtime) counted(step plan.Step, next operator) operator {
	if rt.options.Actuals == nil {
		return next
	}
	return &counter{rt, step, next}
}

func (c *counter) push(in *Batch) error {
	c.rt.options.Actuals[c.step] += int64(in.n)
	return c.next.push(in)
}
