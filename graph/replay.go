package graph

import (
	"math"

	"github.com/onticdb/ontic/graph/internal/keytree"
	"github.com/onticdb/ontic/rdf"
)

// MaxReplayed is the most patches that one [Snapshot.Replay] takes.
const MaxReplayed = 127

// A Step is what one patch does.
type Step struct {
	Before, After  *Snapshot
	Removed, Added []Quad
}

// Replay returns the steps that some consecutive patches take from a snapshot without a filter, and where
// they end. Every term has the same ID in all of them.
//
// Copying the delta's paths for each small patch would cost more than reading the result. So the steps'
// snapshots are filters on one that holds the quads of them all.
func (s *Snapshot) Replay(patches [][]byte) (steps []Step, end *Snapshot, err error) {
	t, steps := s.Begin(), make([]Step, len(patches))
	intern := func(term rdf.Term) (ID, bool) { return t.Intern(term), true }
	absences := make(map[Quad]stateSet, 2*len(patches))
	var quads journal
	for i, patch := range patches {
		err := resolvePatch(patch, intern, func(side int, q Quad, _ rdf.Quad) error {
			absent, seen := absences[q]
			if !seen && side == added {
				absent = statesFrom(0)
				t.changeable().delta.record(added, q, t.owner)
			}
			later := statesFrom(i + 1)
			absences[q] = stateSet{absent[0] ^ later[0], absent[1] ^ later[1]}
			quads[side] = append(quads[side], q)
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		steps[i].Removed, steps[i].Added = quads[removed], quads[added]
		quads = journal{quads[added][len(quads[added]):], quads[removed][len(quads[removed]):]}
	}
	all := t.Snapshot()
	after := func(i int) *Snapshot {
		return all.Filtered(FilterFunc(func(q Quad) bool { return !absences[q].has(i) }))
	}
	for i, before := 0, after(0); i < len(steps); i++ {
		steps[i].Before, steps[i].After = before, after(i+1)
		before = steps[i].After
	}
	last, owner := *all.state, new(keytree.Owner)
	for q, absent := range absences {
		if absent.has(len(steps)) {
			last.delta.record(removed, q, owner)
		}
	}
	return steps, &Snapshot{state: &last}, nil
}

// A stateSet has a bit for the state before a replay, and one for the state after each of its patches.
type stateSet [(MaxReplayed + 1) / 64]uint64

func statesFrom(i int) stateSet {
	return stateSet{math.MaxUint64 << i, math.MaxUint64 << max(i-64, 0)}
}

func (s stateSet) has(i int) bool { return s[i/64]>>(i%64)&1 != 0 }

// SharesTerms reports whether two snapshots are known to have the same dictionary, as those of a replay do.
func (s *Snapshot) SharesTerms(other *Snapshot) bool { return s.state == other.state }
