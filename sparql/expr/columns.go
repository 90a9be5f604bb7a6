package expr

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// minColumnRows is the fewest rows for which columns repay their allocation.
const minColumnRows = 8

// A scratch is a node's own column, with a place for each row of the batch.
type scratch[T comparable] []T

// sized returns the column for the present batch, or nil if there is no memory to spare.
func (s *scratch[T]) sized(env *Env, r *row) []T {
	if len(*s) < r.n {
		size := max(r.n, min(4*len(*s), 1024))
		if !env.spare((size - len(*s)) * sizeOf[T]()) {
			return nil
		}
		*s = make([]T, size)
	}
	return (*s)[:r.n]
}

// filled is sized for a column that has one value throughout.
func (s *scratch[T]) filled(env *Env, r *row, value T) []T {
	column := s.sized(env, r)
	if column != nil && column[0] != value {
		for i := range *s {
			(*s)[i] = value
		}
	}
	return column
}

func (r *row) at(n node, index int32) *value {
	r.index = int(index)
	return n.eval(r)
}

// ids returns a column that has a node's result in those of some rows where a loop can work it out, and None in the
// rest of them. It is nil if there are none such, and must not be changed.
func (r *row) ids(n node, rows []int32) []graph.ID {
	if v, ok := n.(*variable); ok {
		return r.column(v.number)
	} else if len(rows) < minColumnRows {
		return nil
	}
	switch n := withoutMemo(n).(type) {
	case *constant:
		if n.result != nil && n.result.hasID() {
			return n.column.filled(n.out.env, r, n.result.id)
		}
	case *arithmetic:
		return n.numbers(r, rows).ids
	case *comparison:
		return n.ids(r, rows)
	case *logical:
		return n.ids(r, rows)
	case *conditional:
		return n.ids(r, rows)
	case *call:
		return n.ids(r, rows)
	}
	return nil
}

func (c *comparison) ids(r *row, rows []int32) []graph.ID {
	dst := c.column.sized(c.out.env, r)
	if dst == nil {
		return nil
	}
	open := rows
	if left := r.numbers(c.left, rows); left.ids != nil || left.floats != nil {
		right := r.numbers(c.right, rows)
		if left.floats != nil || right.floats != nil {
			open = c.compareFloats(dst, &left, &right, open)
		}
		if left.ids != nil && right.ids != nil {
			open = c.compareIDColumns(dst, left.ids, right.ids, open)
		}
	}
	if len(open) > 0 && !c.compareTexts(dst, r, open) && len(open) == len(rows) {
		return nil
	}
	return dst
}

// compareIDColumns returns the rows that it leaves undecided.
func (c *comparison) compareIDColumns(dst, left, right []graph.ID, rows []int32) (open []int32) {
	test, equality, open := c.test, c.test.isEquality(), c.open[:0]
	if len(rows) == len(dst) && c.compareAlike(dst, left[:len(dst)], right[:len(dst)]) {
		return open
	}
	for _, i := range rows {
		if order, decided := compareIDs(left[i], right[i], equality); decided {
			dst[i] = graph.BooleanID(test.accepts(order))
		} else {
			dst[i], open = graph.None, append(open, i)
		}
	}
	c.open = open
	return open
}

// compareAlike compares whole columns by their IDs alone, and reports whether that was right for every row.
func (c *comparison) compareAlike(dst, left, right []graph.ID) bool {
	no, others := graph.BooleanID(false), graph.ID(0)
	if _, isInteger := left[0].Integer(); isInteger {
		first, test := left[0], graph.ID(c.test)
		for i := range dst {
			a, b := left[i], right[i]
			dst[i] = no + test>>(uint8(count(a >= b)+count(a > b))&3)&1
			others |= (a ^ first) | (b ^ first)
		}
		return others.Kind() == rdf.KindNone // All have the tag of the first.
	} else if !left[0].IsResource() || !c.test.isEquality() {
		return false
	}
	ifDifferent := graph.BooleanID(c.test != isEqual)
	for i := range dst {
		a, b := left[i], right[i]
		dst[i] = ifDifferent ^ graph.ID(count(a == b))
		if !a.IsResource() || b == graph.None {
			return false
		}
	}
	return true
}

// ids gives each operand only the rows that those before it have left open.
func (l *logical) ids(r *row, rows []int32) []graph.ID {
	dst := l.column.sized(l.out.env, r)
	if dst == nil {
		return nil
	}
	decisive, other := graph.BooleanID(l.decisive), graph.BooleanID(!l.decisive)
	l.open = append(l.open[:0], rows...)
	for _, i := range rows {
		dst[i] = graph.None
	}
	for _, arg := range l.args {
		known, kept := r.ids(arg, l.open), 0
		if known == nil {
			return dst
		}
		for _, i := range l.open {
			if known[i] == decisive {
				dst[i] = decisive
			}
			l.open[kept] = i
			kept += count(known[i] == other)
		}
		l.open = l.open[:kept]
	}
	for _, i := range l.open {
		dst[i] = other
	}
	return dst
}

func (c *conditional) ids(r *row, rows []int32) []graph.ID {
	condition, dst := r.ids(c.condition, rows), c.column.sized(c.env, r)
	if condition == nil || dst == nil {
		return nil
	}
	then, otherwise := r.ids(c.then, rows), r.ids(c.otherwise, rows)
	for _, i := range rows {
		switch dst[i] = graph.None; {
		case condition[i] == graph.BooleanID(true) && then != nil:
			dst[i] = then[i]
		case condition[i] == graph.BooleanID(false) && otherwise != nil:
			dst[i] = otherwise[i]
		}
	}
	return dst
}

func (c *call) ids(r *row, rows []int32) []graph.ID {
	if c.cost == readsText {
		return c.idsOfTexts(r, rows)
	} else if rounder := roundingOf(c.name); rounder != nil {
		return c.round(r, rows, rounder).ids
	} else if len(c.args) != 1 || c.results != nil && c.results.useless {
		return nil
	}
	argument, dst := r.ids(c.args[0], rows), c.column.sized(c.out.env, r)
	if argument == nil || dst == nil {
		return nil
	}
	if c.results == nil {
		if !c.out.env.spare(sizeOf[resultCache]()) {
			return nil
		}
		c.results = new(resultCache)
	}
	c.applyToColumn(dst, argument, rows)
	return dst
}

// A resultCache holds recent results of a function of one ID. Numbers, dates and truth values mostly repeat.
type resultCache struct {
	slots    [256]struct{ argument, result graph.ID }
	argument value
	// useless says that the function gives terms that have no ID at hand.
	useless bool
}

// TestsKind reports whether a function depends on nothing but the kind of its one argument.
func TestsKind(f algebra.Func) bool {
	return slices.Contains([]algebra.Func{algebra.FuncIsIRI, algebra.FuncIsBlank, algebra.FuncIsTriple, algebra.FuncIsLiteral, algebra.FuncHasLang}, f)
}

func (c *call) applyToColumn(dst, argument []graph.ID, rows []int32) {
	cache, byKind := c.results, TestsKind(c.name)
	isDatePart := c.name == algebra.FuncYear || c.name == algebra.FuncMonth || c.name == algebra.FuncDay
	for _, i := range rows {
		id := argument[i]
		key := id
		switch {
		case isDatePart:
			dst[i] = datePartID(c.name, id)
			continue
		case byKind && id.Kind() != rdf.KindNone:
			key = graph.ID(id.Kind())
		case !id.IsInline(): // A memo keeps more of these, which are dear to read.
			dst[i] = graph.None
			continue
		}
		slot := &cache.slots[key*goldenRatio>>56]
		if slot.argument != key {
			slot.argument, slot.result = key, c.applyToID(id)
		}
		dst[i] = slot.result
	}
}

func (c *call) applyToID(id graph.ID) graph.ID {
	cache := c.results
	if cache.useless {
		return graph.None
	}
	cache.argument.env = c.out.env
	c.in[0] = cache.argument.setID(id)
	switch result := c.function(c); {
	case result == nil:
	case result.hasID():
		return result.id
	default:
		id, inline := graph.Inline(result.asTerm())
		cache.useless = !inline
		return id
	}
	return graph.None
}
