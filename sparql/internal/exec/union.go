package exec

import "github.com/onticdb/ontic/sparql/internal/plan"

// A union gives each batch to every branch.
type union struct {
	rt       *runtime
	branches []pipeline
}

func (rt *runtime) newUnion(step *plan.Union, next operator, wanted demand) (operator, demand) {
	branches, all := make([]pipeline, len(step.Branches)), wanted
	for i, steps := range step.Branches {
		branch := rt.build(&branches[i], steps, next, wanted)
		all = all.reading(branch.live)
		all.ignoresRepeats = all.ignoresRepeats && branch.ignoresRepeats
	}
	return &union{rt, branches}, all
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
