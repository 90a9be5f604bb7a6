package plan

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// countFromIndex returns a node with the counts of one triple pattern's matches, or nil unless those are all
// that some aggregates without keys ask for and the index has them.
func (p *planner) countFromIndex(input *node, aggregates []algebra.Aggregate) *node {
	part, filters := soleNode(input), []*condition(nil)
	if g, ok := part.operator.(*group); ok && len(g.parts) == 1 && len(g.tail) == 0 {
		part, filters = g.parts[0], g.filters
	}
	scan, ok := part.operator.(*Scan)
	// The index counts all matches, so nothing must be able to fix a variable from outside.
	if !ok || len(filters) > 1 || scan.Selective() || scan.Source.Var != NoVar || p.existsDepth > 0 ||
		slices.ContainsFunc(p.PreBound, input.mentioned.Has) || p.stopped() {
		return nil
	}
	counted := &values{table: Values{Len: 1}}
	for i, aggregate := range aggregates {
		var count int
		switch v, isVar := aggregate.Expr.(algebra.Var); {
		case countsRows(&aggregates[i], input) && len(filters) == 0:
			count = p.Snapshot.CountRows(scan.Constants())
		case countsRows(&aggregates[i], input):
			count, ok = p.countOfKind(scan, filters[0].expr)
		case aggregate.Func == algebra.Count && isVar && aggregate.Distinct && len(filters) == 0:
			count, ok = p.countDistinct(scan, v)
		default:
			ok = false
		}
		if !ok {
			return nil
		}
		id, _ := graph.IntegerID(int64(count))
		counted.columns, counted.table.Cells = append(counted.columns, aggregate.Var), append(counted.table.Cells, id)
	}
	return p.newNode(counted, algebra.SetOf(counted.columns...))
}

func (p *planner) countDistinct(scan *Scan, v algebra.Var) (count int, ok bool) {
	order, position, ok := scan.OrderBy(v)
	if !ok || position == 1 {
		return 0, false
	}
	return p.Snapshot.CountDistinct(scan.Constants(), order)
}

// countOfKind counts the matches that pass a test of one variable's kind, which is a range of IDs.
func (p *planner) countOfKind(scan *Scan, test algebra.Expr) (count int, ok bool) {
	call, isCall := test.(*algebra.Call)
	if !isCall || len(call.Args) != 1 {
		return 0, false
	}
	span := graph.LiteralSpan()
	switch call.Func {
	case algebra.FuncIsIRI:
		span.Lo, span.Hi = graph.KindRange(rdf.KindIRI)
	case algebra.FuncIsBlank:
		span.Lo, span.Hi = graph.KindRange(rdf.KindBlank)
	case algebra.FuncIsLiteral:
	default:
		return 0, false
	}
	v, isVar := call.Args[0].(algebra.Var)
	order, _, ok := scan.OrderBy(v)
	if !isVar || !ok || p.Snapshot.IsFiltered() { // Under a filter the count is a scan, which is better done in pieces.
		return 0, false
	}
	cursor := p.Snapshot.Cursor(order)
	cursor.SeekRange(scan.Constants(), span.Lo, span.Hi)
	return cursor.Count(), !cursor.MayRepeat()
}

// soleNode returns n, or the node inside it if it is a group that does no more than hold one part.
func soleNode(n *node) *node {
	for {
		g, ok := n.operator.(*group)
		if !ok || len(g.parts) != 1 || len(g.tail)+len(g.filters) > 0 {
			return n
		}
		n = g.parts[0]
	}
}
