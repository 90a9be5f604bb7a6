package exec

import (
	"slices"

	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A union gives each batch to every branch.
type union struct {
	rt       *runtime
	branches []pipeline
}

// A builder is [runtime.build] or [runtime.buildFromSeed].
type builder func(p *pipeline, steps []plan.Step, last operator, wanted demand) demand

// newUnion gives each branch its own operators for some steps that follow the union.
func (rt *runtime) newUnion(step *plan.Union, following []plan.Step, build builder, next operator, wanted demand) (operator, demand) {
	branches, all, takesRepeats := make([]pipeline, len(step.Branches)), wanted, true
	for i, steps := range step.Branches {
		rt.fail(rt.env.Reserve(operatorBytes))
		branch := build(&branches[i], slices.Concat(steps, following), next, wanted)
		all = all.reading(branch.live)
		all.ignoresRepeats = all.ignoresRepeats && branch.ignoresRepeats
		takesRepeats = takesRepeats && rt.takesRepeats(branch)
	}
	if all.grouping = nil; !takesRepeats {
		all = rt.singly(all)
	}
	return &union{rt, branches}, all
}

// isWorthDistributing reports whether the steps after a leading union should be part of each branch, so that they
// run in the pieces of its scan. No step is copied by two unions, or a chain of them would take exponential memory.
func (rt *runtime) isWorthDistributing(step *plan.Union, following []plan.Step) bool {
	const mostBranches = 8
	return rt.options.Actuals == nil &&
		(len(following) == 0 || !rt.distributed && len(step.Branches) <= mostBranches && step.Rows >= minParallelRows)
}

func (u *union) push(in *Batch) error {
	for i := range u.branches {
		if err := u.rt.check(); err != nil {
			return err
		}
		if err := u.branches[i].run(in); err != nil {
			return err
		}
	}
	return nil
}
