package expr

import "github.com/onticdb/ontic/graph"

// narrow removes from selection the rows for which n is not true. Conjuncts see only the rows that are left.
func (x *Expr) narrow(n node, selection []int32) []int32 {
	if and, ok := withoutMemo(n).(*logical); ok && !and.decisive {
		for _, conjunct := range and.args {
			selection = x.narrow(conjunct, selection)
		}
		return selection
	}
	if c, ok := withoutMemo(n).(*comparison); ok && len(selection) == x.row.n && c.comparesDifferentResources(&x.row) {
		return selection[:len(selection)*count(c.test == isNotEqual)]
	}
	known := x.row.ids(n, selection)
	yes, kept, at := graph.BooleanID(true), 0, 0
	if known == nil && len(selection) == x.row.n {
		x.prefetch()
	} else if known != nil {
		if len(selection) == x.row.n { // The rows up to the first that fails stay where they are.
			for column := known[:len(selection)]; at < len(column) && column[at] == yes; {
				at++
			}
			kept = at
		}
		for ; at < len(selection); at++ {
			i := selection[at]
			if known[i]|1 != yes {
				break
			}
			// Writing every row and advancing by the outcome leaves no branch to mispredict.
			selection[kept] = i
			kept += int(known[i] & 1)
		}
	}
	for _, i := range selection[at:] {
		truth, decided := false, false
		if known != nil {
			truth, decided = known[i].Boolean()
		}
		if !decided {
			truth, _ = x.row.at(n, i).truth()
		}
		selection[kept] = i
		kept += count(truth)
	}
	return selection[:kept]
}

// comparesDifferentResources reports whether a test of equality is between two variables that have different
// resources in every row. That is usual, and quicker to confirm than it is to write each row's result.
func (c *comparison) comparesDifferentResources(r *row) bool {
	a, ok := c.left.(*variable)
	b, both := c.right.(*variable)
	if !ok || !both || !c.test.isEquality() || r.column(a.number) == nil || r.column(b.number) == nil {
		return false
	}
	return graph.AreDifferentResources(r.column(a.number)[:r.n], r.column(b.number)[:r.n])
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
