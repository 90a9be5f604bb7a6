package expr

import (
	"math"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// numbers is [row.ids] for a node of which only the values matter. Floats and doubles have no inline IDs, and so have
// a column of their own.
type numbers struct {
	// ids, which may be nil, can have the ID of an xsd:integer in place of that of an equal xsd:int or the like.
	ids []graph.ID
	// floats, unless nil, has values of one kind, and NaN in the other rows.
	floats []float64
	kind   xsd.Kind
}

// A numberScratch is a node's own columns of numbers.
type numberScratch struct {
	ids    scratch[graph.ID]
	floats scratch[float64]
}

func (r *row) numbers(n node, rows []int32) numbers {
	if len(rows) >= minColumnRows {
		switch n := withoutMemo(n).(type) {
		case *variable:
			return n.numbers(r, rows)
		case *constant:
			if n.result != nil && !n.result.hasID() && isFloating(n.result.asTyped().Kind()) {
				return n.numbers(r)
			}
		case *arithmetic:
			return n.numbers(r, rows)
		case *call:
			if rounder := roundingOf(n.name); rounder != nil {
				return n.round(r, rows, rounder)
			}
		}
	}
	return numbers{ids: r.ids(n, rows)}
}

func isFloating(kind xsd.Kind) bool { return kind == xsd.Float || kind == xsd.Double }

func isTyped(kind rdf.Kind) bool { return kind == rdf.KindTyped }

// numbers takes the values of stored numbers from their summaries. A column is mostly of one type, so it
// looks for those only if the first or the last row has one.
func (v *variable) numbers(r *row, rows []int32) numbers {
	ids, env := r.column(v.number), v.out.env
	isStored := func(row int32) bool { return ids[row].InDictionary() && isTyped(ids[row].Kind()) }
	if ids == nil || !isStored(rows[0]) && !isStored(rows[len(rows)-1]) {
		return numbers{ids: ids}
	}
	summaries := v.summaries.read(env, r, ids, rows, isTyped)
	dst := numbers{ids: v.column.ids.sized(env, r), floats: v.column.floats.sized(env, r)}
	if summaries == nil || dst.ids == nil || dst.floats == nil {
		return numbers{ids: ids}
	}
	for _, i := range rows {
		dst.ids[i], dst.floats[i] = ids[i], math.NaN()
		if kind, integer, float := summaries[i].Number(); kind == xsd.Integer {
			dst.ids[i], _ = graph.IntegerID(integer)
		} else if kind != xsd.None && (kind == dst.kind || dst.kind == xsd.None) {
			dst.floats[i], dst.kind = float, kind
		}
	}
	if dst.kind == xsd.None {
		dst.floats = nil
	}
	return dst
}

func (c *constant) numbers(r *row) numbers {
	typed := c.result.asTyped()
	floats := c.floats.sized(c.out.env, r)
	for i := range floats {
		floats[i] = typed.Float64()
	}
	return numbers{floats: floats, kind: typed.Kind()}
}

// has reports whether a row has a float of a kind.
func (n *numbers) has(row int32, kind xsd.Kind) bool {
	return n.kind == kind && n.floats != nil && !math.IsNaN(n.floats[row])
}

// promoted returns a row's number as a Float or a Double, or NaN.
func (n *numbers) promoted(row int32, kind xsd.Kind) float64 {
	if n.floats != nil && !math.IsNaN(n.floats[row]) {
		return n.floats[row]
	} else if n.ids == nil {
		return math.NaN()
	}
	return promote(n.ids[row], kind)
}

// promote returns an inline number as a Float or a Double, or NaN if that is not quickly done.
func promote(id graph.ID, kind xsd.Kind) float64 {
	if x, ok := exactOf(id); ok {
		if float, ok := xsd.Promote(x.unscaled, int(x.scale), kind); ok {
			return float
		}
	}
	return math.NaN()
}

// floatOperands returns the two numbers of a row as the kind that the operators would promote them to, which is the
// wider of the columns' kinds. At least one is NaN if that is not so in this row.
func floatOperands(left, right *numbers, row int32, kind xsd.Kind) (a, b float64) {
	if !left.has(row, kind) && !right.has(row, kind) {
		return math.NaN(), 0
	}
	return left.promoted(row, kind), right.promoted(row, kind)
}

func (n *arithmetic) numbers(r *row, rows []int32) (dst numbers) {
	left, right := r.numbers(n.left, rows), r.numbers(n.right, rows)
	if left.ids != nil && right.ids != nil {
		if dst.ids = n.column.ids.sized(n.out.env, r); dst.ids != nil {
			for _, i := range rows {
				dst.ids[i] = n.combineIDs(left.ids[i], right.ids[i])
			}
		}
	}
	if left.floats == nil && right.floats == nil {
		return dst
	} else if dst.floats, dst.kind = n.column.floats.sized(n.out.env, r), max(left.kind, right.kind); dst.floats == nil {
		return dst
	}
	for _, i := range rows {
		a, b := floatOperands(&left, &right, i, dst.kind)
		switch n.operator {
		case algebra.FuncAdd:
			a += b
		case algebra.FuncSubtract:
			a -= b
		case algebra.FuncMultiply:
			a *= b
		default:
			a /= b
		}
		if dst.floats[i] = a; dst.kind == xsd.Float {
			dst.floats[i] = float64(float32(a))
		}
	}
	return dst
}

// compareFloats decides those of some rows that have a float or a double, and returns the others.
func (c *comparison) compareFloats(dst []graph.ID, left, right *numbers, rows []int32) (open []int32) {
	kind, open := max(left.kind, right.kind), c.open[:0]
	for _, i := range rows {
		if a, b := floatOperands(left, right, i, kind); math.IsNaN(a) || math.IsNaN(b) {
			dst[i], open = graph.None, append(open, i)
		} else {
			dst[i] = graph.BooleanID(c.test.accepts(xsd.Order(count(a > b) - count(a < b))))
		}
	}
	c.open = open
	return open
}

// roundingOf returns the function of ABS, CEIL, FLOOR or ROUND, and otherwise nil.
func roundingOf(f algebra.Func) func(xsd.Value) xsd.Value {
	switch f {
	case algebra.FuncAbs:
		return xsd.Abs
	case algebra.FuncCeil:
		return xsd.Ceiling
	case algebra.FuncFloor:
		return xsd.Floor
	case algebra.FuncRound:
		return xsd.Round
	default:
		return nil
	}
}

func (c *call) round(r *row, rows []int32, rounder func(xsd.Value) xsd.Value) (dst numbers) {
	argument := r.numbers(c.args[0], rows)
	if argument.ids != nil {
		if dst.ids = c.column.sized(c.out.env, r); dst.ids != nil {
			for _, i := range rows {
				dst.ids[i] = roundID(c.name, argument.ids[i])
			}
		}
	}
	if argument.floats != nil {
		if dst.floats, dst.kind = c.floats.sized(c.out.env, r), argument.kind; dst.floats != nil {
			for _, i := range rows {
				result := rounder(xsd.NewDouble(argument.floats[i]))
				dst.floats[i] = result.Float64()
			}
		}
	}
	return dst
}

// roundID returns None unless the ID is of an inline number. A whole decimal has no point, as in [value.setWithoutPoint].
func roundID(f algebra.Func, id graph.ID) graph.ID {
	x, ok := exactOf(id)
	switch {
	case !ok:
		return graph.None
	case f == algebra.FuncAbs:
		x.unscaled = int64(magnitude(x.unscaled))
		return x.id()
	case !x.decimal:
		return id
	}
	unit := powerOfTen(x.scale)
	switch f {
	case algebra.FuncCeil:
		x.unscaled += unit - 1
	case algebra.FuncRound:
		x.unscaled += unit / 2
	}
	id, _ = graph.DecimalID(x.unscaled/unit-int64(count(x.unscaled%unit < 0)), 0)
	return id
}

// momentOf returns the value of an inline date or date-time.
func momentOf(id graph.ID) (graph.Moment, bool) {
	if m, ok := id.DateTime(); ok {
		return m, true
	}
	return id.Date()
}

// datePartID returns the YEAR, MONTH or DAY of an inline date or date-time, and None for any other ID.
func datePartID(f algebra.Func, id graph.ID) graph.ID {
	m, ok := momentOf(id)
	if !ok {
		return graph.None
	}
	part, month, day := time.UnixMilli(m.UnixMilli + int64(m.OffsetMinutes)*60_000).UTC().Date()
	switch f {
	case algebra.FuncMonth:
		part = int(month)
	case algebra.FuncDay:
		part = day
	}
	id, _ = graph.IntegerID(int64(part))
	return id
}
