package graph

import (
	"slices"

	"github.com/onticdb/ontic/rdf"
)

// What a replay holds for each patch, and for each of a patch's quads.
const stepBytes, stepQuadBytes = 160, 160

// A Replay is what some consecutive patches do to a snapshot. Every term has the same ID in all its states.
// It never changes.
type Replay struct {
	Steps []Step
	// End is the state after the last step, without a filter.
	End *Snapshot
	// StepBytes and EndBytes estimate what each holds beside the snapshot that the replay began on.
	StepBytes, EndBytes int64
}

// A Step is what one patch does.
type Step struct {
	Before, After  *Snapshot
	Removed, Added []Quad
}

// Replay applies some consecutive patches to a snapshot without a filter.
//
// Copying the delta's paths for each small patch would cost more than reading the result. So the steps'
// snapshots are filters on one that holds the quads of them all.
func (s *Snapshot) Replay(patches [][]byte) (Replay, error) {
	sum, r := s.Sum(), Replay{Steps: make([]Step, len(patches))}
	// flips has, for each quad, the steps that add and remove it, by turns. Step -1 adds what the snapshot has.
	flips := make(map[Quad][]int32, 2*len(patches))
	for i, patch := range patches {
		var quads journal
		err := resolvePatch(patch, sum.intern, func(side int, q Quad, _ rdf.Quad) error {
			earlier, seen := flips[q]
			if !seen && side == added {
				sum.pending[added] = append(sum.pending[added], q)
			} else if !seen {
				earlier = append(earlier, -1)
			}
			flips[q], quads[side] = append(earlier, int32(i)), append(quads[side], q)
			return nil
		})
		if err != nil {
			return Replay{}, err
		}
		r.Steps[i].Removed, r.Steps[i].Added = quads[removed], quads[added]
		r.StepBytes += int64(stepBytes + (len(quads[removed])+len(quads[added]))*stepQuadBytes)
	}
	all, err := sum.applied()
	if err != nil {
		return Replay{}, err
	}
	before := func(step int) *Snapshot {
		return all.Filtered(FilterFunc(func(q Quad) bool {
			steps, changes := flips[q]
			taken, _ := slices.BinarySearch(steps, int32(step))
			return !changes || taken%2 == 1
		}))
	}
	for i, state := 0, before(0); i < len(r.Steps); i++ {
		r.Steps[i].Before, r.Steps[i].After = state, before(i+1)
		state = r.Steps[i].After
	}
	for q, steps := range flips {
		if len(steps)%2 == 0 {
			sum.pending[removed] = append(sum.pending[removed], q)
		}
	}
	r.End, err = sum.applied()
	r.EndBytes = sum.Bytes()
	return r, err
}

// applied returns the snapshot that the sum began on, with the sum so far added to it.
func (s *Sum) applied() (*Snapshot, error) {
	net, terms, err := s.Finish()
	next := *terms.state
	next.freezeDelta()
	for _, l := range net.layers {
		next.layers = append(slices.Clip(next.layers), signedLayer{layer: l})
	}
	return &Snapshot{state: &next}, err
}

// SharesTerms reports whether two snapshots are known to have the same dictionary, as the steps of a replay do.
func (s *Snapshot) SharesTerms(other *Snapshot) bool { return s.state == other.state }
