package expr

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
)

// narrow removes from selection the rows for which n is not true. Conjuncts see only the rows that
// are left, and comparisons that IDs can settle run in one loop over their columns.
func (x *Expr) narrow(n node, selection []int32) []int32 {
	switch inner := withoutMemo(n).(type) {
	case *logical:
		if !inner.decisive {
			for _, conjunct := range inner.args {
				selection = x.narrow(conjunct, selection)
			}
			return selection
		}
	case *comparison:
		return x.narrowComparison(inner, n, selection)
	}
	kept := selection[:0]
	for _, i := range selection {
		if x.holds(n, i) {
			kept = append(kept, i)
		}
	}
	return kept
}

func (x *Expr) holds(n node, index int32) bool {
	x.row.index = int(index)
	truth, _ := n.eval(&x.row).truth()
	return truth
}

func (x *Expr) narrowComparison(c *comparison, general node, selection []int32) []int32 {
	left, right := x.knownIDs(c.left, selection), x.knownIDs(c.right, selection)
	test, equality, kept := c.test, c.test.isEquality(), 0
	for _, i := range selection {
		a, b := left.at(i), right.at(i)
		m, ok := a.Integer()
		n, both := b.Integer()
		var truth bool
		if ok && both {
			truth = test.accepts(xsd.Order(count(m > n) - count(m < n)))
		} else if order, decided := compareIDs(a, b, equality); decided {
			truth = test.accepts(order)
		} else {
			truth = x.holds(general, i)
		}
		// Writing every row and advancing by the outcome leaves no branch to mispredict.
		selection[kept] = i
		kept += count(truth)
	}
	return selection[:kept]
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// idColumn holds an ID for each row, or one for all of them.
type idColumn struct {
	each []graph.ID
	all  graph.ID
}

func (c *idColumn) at(index int32) graph.ID {
	if c.each != nil {
		return c.each[index]
	}
	return c.all
}

// knownIDs returns n's result in the selected rows where IDs alone give it, and None elsewhere.
func (x *Expr) knownIDs(n node, selection []int32) idColumn {
	switch n := withoutMemo(n).(type) {
	case *variable:
		return idColumn{each: x.row.column(n.number)}
	case *constant:
		if n.result != nil && n.result.hasID() {
			return idColumn{all: n.result.id}
		}
	case *arithmetic:
		if len(selection) == 0 {
			break
		}
		left, right := x.knownIDs(n.left, selection), x.knownIDs(n.right, selection)
		rows, before := int(selection[len(selection)-1])+1, cap(n.column)
		n.column = slices.Grow(n.column[:0], rows)[:rows]
		x.env.charge((cap(n.column) - before) * sizeOf[graph.ID]())
		for _, i := range selection {
			n.column[i] = n.combineIDs(left.at(i), right.at(i))
		}
		return idColumn{each: n.column}
	}
	return idColumn{}
}
