package exec

import (
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

type slice struct {
	selector
	step       *plan.Slice
	stop       *stopSignal
	skip, left int
}

func (rt *runtime) newSlice(step *plan.Slice, next operator, wanted demand, stop *stopSignal) (operator, demand) {
	return &slice{selector: rt.newSelector(&step.Header, next, wanted.live), step: step, stop: stop}, demand{live: wanted.live}
}

func (s *slice) start(*Batch) { s.skip, s.left = s.step.Offset, s.step.Limit }

func (s *slice) finish() error { return nil }

func (s *slice) push(in *Batch) error {
	first := min(s.skip, in.n)
	count := in.n - first
	s.skip -= first
	if s.step.Limit != algebra.NoLimit {
		count = min(count, s.left)
		s.left -= count
	}
	rows := s.buffer(in)[:count]
	for i := range rows {
		rows[i] = int32(first + i)
	}
	if err := s.pass(in, rows); err != nil || s.left != 0 {
		return err
	}
	return s.stop
}
