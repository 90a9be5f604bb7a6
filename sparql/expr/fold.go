package expr

import (
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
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
	for i := 0; i < f.N && env.err == nil; i++ {
		if f.argument == nil || f.id(i) != graph.None || f.argument.at(i) != nil {
			env.addTo(c.at(f.group(i)), f.times(i))
		}
	}
}

func (c *counts) result(group int32, out *value) *value { return out.setInteger(*c.at(group)) }

// sums is SUM or AVG. Anything but a number makes its group's result an error.
type sums struct {
	groupStates[sum]
	average bool
}

// A sum is in two parts: one of small exact numbers, and one of the rest.
type sum struct {
	small    exact
	count    int64
	rest     *xsd.Value // nil until there is any; None after an error
	hasSmall bool
}

func (s *sums) addAll(f *feed) {
	env := s.account.env
	for i := 0; i < f.N && env.err == nil; i++ {
		state, times := s.at(f.group(i)), f.times(i)
		term, ok := exactOf(f.id(i))
		if ok && times > 1 {
			term, ok = term.times(exact{unscaled: times})
		}
		if total, fits := state.small.plus(term); ok && fits {
			state.small, state.hasSmall = total, true
			env.addTo(&state.count, times)
		} else if state.rest == nil || state.rest.Kind() != xsd.None {
			s.add(f.group(i), f.argument.at(i), times)
		}
	}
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
	if state.rest == nil {
		state.rest = new(term)
		s.account.charge(sizeOf[xsd.Value]() + term.HeapSize())
		return
	}
	held := state.rest.HeapSize()
	*state.rest = xsd.Add(*state.rest, term)
	if grown := state.rest.HeapSize() - held; grown != 0 {
		s.account.charge(grown)
	}
}

func (s *sums) result(group int32, out *value) *value {
	state := s.at(group)
	total := state.small.value()
	if state.rest != nil && state.hasSmall {
		total = xsd.Add(total, *state.rest)
	} else if state.rest != nil {
		total = *state.rest // Adding zero would lose the sign of -0e0.
	}
	if s.average && state.count > 0 {
		total = xsd.Divide(total, xsd.NewInteger(state.count))
	}
	return out.setTyped(total)
}

// extremes is MIN or MAX. Both follow ORDER BY, in which an error is lowest, and give the term as
// it was found.
type extremes struct {
	groupStates[extreme]
	greatest bool
	texts    textColumn
	rows     []int32
	held     value
	heldKey  SortKey
}

type extreme struct {
	// key is there if hasKey is set. It is not made for an inline ID, nor before a second value comes.
	key         SortKey
	id          graph.ID
	fed, hasKey bool
	// waits says that a row of this batch is yet to be compared. Later ones wait too, so that the first wins a tie.
	waits bool
}

func (e *extremes) beats(order int) bool { return order != 0 && order > 0 == e.greatest }

func (e *extremes) addAll(f *feed) {
	env, x := e.account.env, f.argument
	rows := x.all[:f.N]
	if best := e.at(0); f.Groups == nil && best.fed && !best.id.IsInline() {
		rows = x.contenders(f.known, e.keyOf(best), e.greatest)
	}
	rows = e.decideByIDs(f, rows)
	var texts []graph.Text
	if len(rows) >= minColumnRows && f.known != nil && !f.known[rows[0]].IsInline() {
		texts = e.texts.read(env, &x.row, f.known, rows, func(kind rdf.Kind) bool { return kind != rdf.KindTyped && kind != rdf.KindTriple })
	}
	for _, row := range rows {
		i := int(row)
		best, id := e.at(f.group(i)), f.id(i)
		if best.waits = false; env.err != nil {
			return
		} else if texts != nil && texts[i].Head != "" && best.id.Kind() == id.Kind() {
			if held := graph.TextOf(rdf.FromKey(e.keyOf(best).text)); held.Head == texts[i].Head && !e.beats(strings.Compare(texts[i].Value, held.Value)) {
				continue
			}
		}
		e.add(f.group(i), x.at(i))
	}
}

// decideByIDs takes the rows that need no term to be read, and returns the others.
func (e *extremes) decideByIDs(f *feed, rows []int32) []int32 {
	if f.known == nil {
		return rows
	}
	e.rows = e.rows[:0]
	for _, row := range rows {
		best, id := e.at(f.group(int(row))), f.known[row]
		switch order, decided := compareIDs(id, best.id, false); {
		case best.waits:
			e.rows = append(e.rows, row)
		case decided:
			if e.beats(int(order)) {
				best.id = id
			}
		case id != graph.None && !best.fed:
			best.id, best.fed = id, true
		case id == graph.None || id != best.id:
			e.rows, best.waits = append(e.rows, row), true
		}
	}
	return e.rows
}

// keyOf returns the key of a group's best value so far. For an inline ID that holds until the next call.
func (e *extremes) keyOf(best *extreme) *SortKey {
	if best.hasKey || best.id == graph.None {
		return &best.key
	}
	if e.heldKey = sortKeyOf(e.held.setID(best.id)); best.id.IsInline() {
		return &e.heldKey
	}
	e.keep(best, e.heldKey)
	return &best.key
}

func (e *extremes) keep(best *extreme, key SortKey) {
	e.account.charge(len(key.text) - len(best.key.text))
	key.text = strings.Clone(key.text)
	best.key, best.hasKey = key, true
}

func (e *extremes) add(group int32, v *value) {
	best, key := e.at(group), sortKeyOf(v)
	if best.fed && !e.beats(key.Compare(e.keyOf(best))) {
		return
	}
	e.keep(best, key)
	if best.id, best.fed = graph.None, true; v != nil {
		best.id = v.asID()
	}
	best.hasKey = !best.id.IsInline()
}

func (e *extremes) result(group int32, out *value) *value { return idOrError(e.at(group).id, out) }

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
