package expr

import (
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// counts is COUNT, which skips errors.
type counts struct{ groupStates[int64] }

func (c *counts) add(group int32, v *value) {
	if v != nil {
		*c.at(group)++
	}
}

func (c *counts) result(group int32, out *value) *value { return out.setInteger(*c.at(group)) }

// sums is SUM or AVG. Anything but a number makes its group's result an error.
type sums struct {
	groupStates[sum]
	average bool
}

type sum struct {
	total xsd.Value // None after an error
	count int64
}

func (s *sums) add(group int32, v *value) {
	state := s.at(group)
	state.count++
	held := state.total.HeapSize()
	switch {
	case v == nil || !v.asTyped().Kind().IsNumeric():
		state.total = xsd.Value{}
	case state.count == 1:
		state.total = v.typed
	default:
		state.total = xsd.Add(state.total, v.typed)
	}
	if grown := state.total.HeapSize() - held; grown != 0 {
		s.account.charge(grown)
	}
}

func (s *sums) result(group int32, out *value) *value {
	switch state := s.at(group); {
	case state.count == 0:
		return out.setInteger(0)
	case s.average:
		return out.setTyped(xsd.Divide(state.total, xsd.NewInteger(state.count)))
	default:
		return out.setTyped(state.total)
	}
}

// extremes is MIN or MAX. Both follow ORDER BY, in which an error is lowest, and give the term as
// it was found.
type extremes struct {
	groupStates[extreme]
	greatest bool
}

type extreme struct {
	key SortKey
	id  graph.ID
	fed bool
}

func (e *extremes) add(group int32, v *value) {
	best, key := e.at(group), sortKeyOf(v)
	if order := key.Compare(&best.key); best.fed && (order == 0 || order > 0 != e.greatest) {
		return
	}
	e.account.charge(len(key.text) - len(best.key.text))
	key.text = strings.Clone(key.text)
	*best = extreme{key: key, fed: true}
	if v != nil {
		best.id = v.asID()
	}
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

func (s *samples) add(group int32, v *value) {
	if sample := s.at(group); *sample == graph.None && v != nil {
		*sample = v.asID()
	}
}

func (s *samples) result(group int32, out *value) *value { return idOrError(*s.at(group), out) }

// concatenations is GROUP_CONCAT. A value that STR does not take makes its group's result an error.
type concatenations struct {
	groupStates[concatenation]
	separator string
}

type concatenation struct {
	key    []byte // of the resulting string; nil until fed
	failed bool
}

func (c *concatenations) add(group int32, v *value) {
	state := c.at(group)
	var text string
	ok := v != nil && !state.failed
	if ok {
		text, ok = v.lexical()
	}
	if !ok || !c.account.env.admitText(len(state.key)+len(c.separator)+len(text)) {
		state.failed = true
		return
	}
	held := cap(state.key)
	if state.key == nil {
		state.key = append(state.key, byte(rdf.KindString))
	} else {
		state.key = append(state.key, c.separator...)
	}
	state.key = append(state.key, text...)
	c.account.charge(cap(state.key) - held)
}

func (c *concatenations) result(group int32, out *value) *value {
	switch state := c.at(group); {
	case state.failed:
		return nil
	case state.key == nil:
		return out.setString("")
	default:
		return out.setTerm(rdf.Borrow(state.key))
	}
}
