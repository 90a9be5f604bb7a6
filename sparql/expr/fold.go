package expr

import (
	"math"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
)

// counts is COUNT, which skips errors.
type counts struct{ groupStates[int64] }

func (e *Env) addTo(count *int64, times int64) {
	if *count += times; *count >= MaxCount {
		e.err = ErrTooManySolutions()
	}
}

func (c *counts) addAll(f *feed) {
	env := c.account.env
	if f.argument == nil && f.Groups == nil {
		total := graph.ID(f.N)
		for _, repeats := range f.Repeats {
			total += repeats
		}
		env.addTo(c.at(0), int64(total))
		return
	}
	if f.argument == nil && f.Repeats == nil { // Counting one at a time never gets near an overflow.
		states := c.states
		for _, group := range f.Groups[:f.N] {
			states[group]++
		}
		return
	}
	for i := 0; i < f.N && env.err == nil; i++ {
		if f.argument == nil || f.id(i) != graph.None || f.argument.at(i) != nil {
			env.addTo(&c.states[f.group(i)], f.times(i))
		}
	}
}

func (c *counts) result(group int32, out *value) *value { return out.setInteger(*c.at(group)) }

// sums is SUM or AVG. Anything but a number makes its group's result an error.
type sums struct {
	groupStates[sum]
	average bool
	rests   []xsd.Value
}

// A sum is in two parts: one of small exact numbers, and one of the rest. It is small and has no pointer, since a query
// may have millions, and reads them at random.
type sum struct {
	unscaled, count int64
	// rest is a place in rests plus one, or 0 until there is any. The value there is None after an error.
	rest              int32
	scale             int8
	decimal, hasSmall bool
}

func (s *sum) small() exact { return exact{s.unscaled, int32(s.scale), s.decimal} }

func (s *sums) addAll(f *feed) {
	env := s.account.env
	if f.values.floats == nil && (f.values.ids == nil || f.N > 0 && !f.values.ids[0].IsInline()) {
		f.argument.prefetch()
	}
	for i := 0; i < f.N && env.err == nil; i++ {
		if f.values.ids != nil || f.values.floats != nil {
			if i = s.addAlike(f, i); i == f.N {
				return
			}
		}
		state, times := &s.states[f.group(i)], f.times(i)
		var term exact
		var ok bool
		if f.values.ids != nil {
			term, ok = exactOf(f.values.ids[i])
		}
		if ok && times > 1 {
			term, ok = term.times(exact{unscaled: times})
		}
		if total, fits := state.small().plus(term); ok && fits {
			state.unscaled, state.scale, state.decimal, state.hasSmall = total.unscaled, int8(total.scale), total.decimal, true
			env.addTo(&state.count, times)
		} else if state.rest == 0 || s.rests[state.rest-1].Kind() != xsd.None {
			s.add(f.group(i), f.argument.at(i), times)
		}
	}
}

// addAlike takes the rows from one on, for as long as each has a number like the sum of its group so far. It returns the
// first that has not. Its loops are short, so the processor waits for the states of many rows at once.
func (s *sums) addAlike(f *feed, from int) int {
	const fewTimes = 1 << 20 // No count overflows by so few.
	states, rows, values := s.states, f.Rows, f.values
	if values.floats != nil {
		for i := from; i < rows.N; i++ {
			state, term, times := &states[rows.group(i)], values.floats[i], rows.times(i)
			if math.IsNaN(term) || state.rest == 0 || s.rests[state.rest-1].Kind() != values.kind || times >= fewTimes {
				return i
			}
			s.rests[state.rest-1].AddFloating(term, times)
			state.count += times
		}
		return rows.N
	}
	for i := from; i < rows.N; i++ {
		state, scale, times := &states[rows.group(i)], 0, rows.times(i)
		term, ok := values.ids[i].Integer()
		if !ok {
			term, scale, ok = values.ids[i].Decimal()
			ok = ok && state.decimal
		}
		if times > 1 {
			term, ok = term*times, ok && times < fewTimes && magnitude(term) < 1<<exactBits/fewTimes
		}
		total := state.unscaled + term
		if !ok || scale != int(state.scale) || magnitude(total)>>exactBits != 0 {
			return i
		}
		state.unscaled, state.count, state.hasSmall = total, state.count+times, true
	}
	return rows.N
}

// add takes a value so many times, or nil for an error.
func (s *sums) add(group int32, v *value, times int64) {
	state := s.at(group)
	s.account.env.addTo(&state.count, times)
	var term xsd.Value
	if v != nil && v.asTyped().Kind().IsNumeric() {
		term = v.typed
	}
	if times > 1 {
		term = xsd.Multiply(term, xsd.NewInteger(times))
	}
	if state.rest == 0 {
		held := cap(s.rests)
		s.rests = append(s.rests, term)
		state.rest = int32(len(s.rests))
		s.account.charge((cap(s.rests)-held)*sizeOf[xsd.Value]() + term.HeapSize())
		return
	}
	rest := &s.rests[state.rest-1]
	held := rest.HeapSize()
	*rest = xsd.Add(*rest, term)
	if grown := rest.HeapSize() - held; grown != 0 {
		s.account.charge(grown)
	}
}

func (s *sums) reset(groups int) int {
	s.rests = nil
	return s.groupStates.reset(groups)
}

func (s *sums) result(group int32, out *value) *value {
	state := s.at(group)
	if state.rest == 0 && !s.average {
		if id := state.small().id(); id != graph.None {
			return out.setID(id)
		}
	}
	total := state.small().value()
	if state.rest != 0 && state.hasSmall {
		total = xsd.Add(total, s.rests[state.rest-1])
	} else if state.rest != 0 {
		total = s.rests[state.rest-1] // Adding zero would lose the sign of -0e0.
	}
	if s.average && state.count > 0 {
		total = xsd.Divide(total, xsd.NewInteger(state.count))
	}
	return out.setTyped(total)
}

func idOrError(id graph.ID, out *value) *value {
	if id == graph.None {
		return nil
	}
	return out.setID(id)
}

// samples is SAMPLE: the first value that is not an error.
type samples struct{ groupStates[graph.ID] }

func (s *samples) addAll(f *feed) {
	for i := 0; i < f.N && s.account.env.err == nil; i++ {
		if sample := s.at(f.group(i)); *sample == graph.None {
			if v := f.argument.at(i); v != nil {
				*sample = v.asID()
			}
		}
	}
}

func (s *samples) result(group int32, out *value) *value { return idOrError(*s.at(group), out) }
