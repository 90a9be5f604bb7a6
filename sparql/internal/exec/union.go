package exec

import "github.com/onticdb/ontic/sparql/internal/plan"

// A union gives each batch to every branch.
type union []pipeline

func (rt *runtime) newUnion(step *plan.Union, next operator, wanted need) (operator, need) {
	branches, all := make(union, len(step.Branches)), wanted
	for i, steps := range step.Branches {
		branch := rt.build(&branches[i], steps, next, wanted)
		all = all.reading(branch.live)
		all.ignoresRepeats = all.ignoresRepeats && branch.ignoresRepeats
	}
	return branches, all
}

func (u union) push(in *Batch) (err error) {
	for i := range u {
		if err = u[i].run(in); err != nil {
			break
		}
	}
	return err
}
