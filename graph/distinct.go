package graph

import (
	"slices"

	"github.com/onticdb/ontic/graph/internal/run"
)

// minBaseRatio is how many times larger than all other layers one must be, for its statistics to be worth correcting.
const minBaseRatio = 32

// CountDistinct returns the number of distinct values at the first unbound position of a pattern that binds
// nothing, or only its predicate. It starts from the statistics of the largest layer, and looks only at the values
// in the others. It reports false if there is no such layer, or the statistics do not count that.
func (s *Snapshot) CountDistinct(pattern Quad, order Order) (count int, ok bool) {
	byPredicate := order == PSO || order == POS
	if s.filter != nil || pattern.S != None || pattern.O != None || byPredicate != (pattern.P != None) || len(s.layers) == 0 {
		return 0, false
	}
	base := slices.MaxFunc(s.layers, func(a, b signedLayer) int { return a.size() - b.size() })
	whole, inBase := s.Cursor(order), (&Snapshot{state: s.withOnly(base)}).Cursor(order)
	inBase.Seek(pattern)
	row := base.statsOf(pattern.P)
	// The statistics add up the default graph and the named ones, so the matches must be all of one of those.
	if base.file == nil || base.negated || base.count(removed) > 0 || len(inBase.rows.active) != 1 || inBase.Count() != int(row.quads) {
		return 0, false
	}
	if count = int(row.subjects); order == POS || order == OSP {
		count = int(row.objects)
	}
	whole.Seek(pattern)
	var changed []ID
	baseRun := inBase.rows.sources[inBase.rows.active[0]].run
	for _, i := range whole.rows.active {
		from := &whole.rows.sources[i]
		if from.run == baseRun && from.weight > 0 {
			baseRun = new(run.Run) // If the layer is there again, that is a change like any other.
			continue
		}
		if (len(changed)+from.end-from.at)*minBaseRatio > int(row.quads) {
			return 0, false
		}
		for at := from.at; at < from.end; at++ {
			changed = append(changed, ID(from.key(at)[whole.firstUnbound]))
		}
	}
	slices.Sort(changed)
	for _, value := range slices.Compact(changed) {
		whole.SeekRange(pattern, value, value)
		inBase.SeekRange(pattern, value, value)
		count += min(whole.Count(), 1) - min(inBase.Count(), 1)
	}
	return count, true
}

// withOnly returns a state that has the quads of one layer, and whose reads are not tracked.
func (s *Snapshot) withOnly(l signedLayer) *state { return &state{layers: []signedLayer{l}} }
