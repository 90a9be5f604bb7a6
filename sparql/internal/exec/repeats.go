package exec

import (
	"math/bits"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// An aggregate that only needs to know how often each row occurs asks for the variable [runtime.repeats]. A scan
// whose matches nobody reads then gives one row for them all, so a join is counted without being made. The variable
// is carried like any other, and holds a plain number: how many more solutions the row stands for. So an unbound
// one, which is zero, is a row that stands only for itself. An operator that must see each solution does not pass
// the demand for it on.

// repeatBits bounds the solutions of one row, so that those of a batch are fewer than [expr.MaxCount].
const repeatBits = 51

func (rt *runtime) takesRepeats(wanted demand) bool { return wanted.live.Has(rt.repeats) }

// singly returns a demand for each solution as a row of its own.
func (rt *runtime) singly(wanted demand) demand {
	if rt.takesRepeats(wanted) {
		wanted.live = wanted.live.Without(algebra.SetOf(rt.repeats))
	}
	return wanted
}

// among returns the live variables that are in a set, and repeats if that is live.
func (rt *runtime) among(live, vars algebra.VarSet) algebra.VarSet {
	some := live.Intersect(vars)
	if live.Has(rt.repeats) {
		return some.Union(algebra.SetOf(rt.repeats))
	}
	return some
}

// initCountingOutput is initOutput for a step that gives repeats a value of its own, in the last of its columns.
func (rt *runtime) initCountingOutput(o *output, step *plan.Header, next operator, live algebra.VarSet) {
	fresh := rt.among(live, step.Adds.Without(step.Certain))
	rt.initColumns(o, next, live.Intersect(step.Possible).Without(fresh), fresh)
}

// multiply returns the repeats of a row that has some matches. The excess is zero unless that is too many.
func multiply(repeats graph.ID, matches uint64) (product graph.ID, excess uint64) {
	high, low := bits.Mul64(uint64(repeats)+1, matches)
	return graph.ID(low - 1), high | low>>repeatBits
}

func checkExcess(excess uint64) error {
	if excess != 0 {
		return expr.ErrTooManySolutions()
	}
	return nil
}

// solutions returns how many a batch stands for.
func (rt *runtime) solutions(in *Batch) int64 {
	total := graph.ID(in.n)
	if in.cols[rt.repeats] != nil {
		for _, repeats := range in.column(rt.repeats) {
			total += repeats
		}
	}
	return int64(total)
}
