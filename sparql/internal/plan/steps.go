package plan

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A Step maps each row that it is given to any number of rows. It is a pointer to one of the types
// in this file. A step that binds a variable which the row already binds keeps the row only if the
// two values are the same term.
type Step interface{ Info() *Header }

// Header is what the planner knows about the rows on either side of a step.
type Header struct {
	Possible algebra.VarSet // variables that an input row may bind
	Certain  algebra.VarSet // variables that every input row binds
	Adds     algebra.VarSet // variables that the step may bind
	RowsIn   float64        // estimated
	Rows     float64        // estimated
}

// Info returns the header.
func (h *Header) Info() *Header { return h }

// Scan matches one triple pattern.
type Scan struct {
	Header
	Pattern [3]Operand
	Source  Source
	Count   int // quads that match the constants alone
	// Distinct estimates the values at each position.
	Distinct [3]int
	// Narrowed says that a later filter drops every match whose object is outside Spans.
	Narrowed bool
	Spans    []graph.Span

	values *graph.Interval // what filters ask of the object, or nil
}

// Constants returns the pattern with wildcards for its variables.
func (s *Scan) Constants() graph.Quad {
	return graph.Quad{S: s.Pattern[0].ID, P: s.Pattern[1].ID, O: s.Pattern[2].ID, G: s.Source.Graph}
}

// Selective reports whether a quad that the index gives may still fail to match.
func (s *Scan) Selective() bool {
	same := func(a, b Operand) bool { return a.IsVar() && a == b }
	return s.Source.Among != nil ||
		same(s.Pattern[0], s.Pattern[1]) || same(s.Pattern[0], s.Pattern[2]) || same(s.Pattern[1], s.Pattern[2])
}

// IsLoop reports whether the pattern has one variable as both subject and object, and a constant between them.
func (s *Scan) IsLoop() bool {
	return s.Pattern[0].IsVar() && s.Pattern[0] == s.Pattern[2] && !s.Pattern[1].IsVar()
}

func positionsOf(order graph.Order) [3]int {
	const s, p, o = 0, 1, 2
	return [...][3]int{graph.SPO: {s, p, o}, graph.POS: {p, o, s}, graph.OSP: {o, s, p}, graph.PSO: {p, s, o}}[order]
}

// NaturalOrder returns the order in which the scan reads by default, and the position that its rows then come by.
// It reports false if the pattern has no variable.
func (s *Scan) NaturalOrder() (order graph.Order, position int, ok bool) {
	if order = graph.OrderFor(!s.Pattern[0].IsVar(), !s.Pattern[1].IsVar(), !s.Pattern[2].IsVar()); s.Narrowed {
		order = graph.POS
	}
	for _, position := range positionsOf(order) {
		if s.Pattern[position].IsVar() {
			return order, position, true
		}
	}
	return order, 0, false
}

// OrderBy returns an order that has the pattern's constants first and then a variable, with the position of that.
func (s *Scan) OrderBy(v algebra.Var) (order graph.Order, position int, ok bool) {
	if position = slices.Index(s.Pattern[:], variable(v)); position < 0 {
		return 0, 0, false
	}
	for _, order := range [...]graph.Order{graph.SPO, graph.PSO, graph.POS, graph.OSP} {
		positions := positionsOf(order)
		place, suits := slices.Index(positions[:], position), true
		for i, other := range positions {
			suits = suits && s.Pattern[other].IsVar() == (i >= place)
		}
		if suits {
			return order, position, true
		}
	}
	return 0, 0, false
}

// Closure matches a path whose outermost operator is *, + or ?, giving each pair of ends once.
type Closure struct {
	Header
	S, O   Operand
	Path   algebra.Path
	Source Source
	// Backward says to walk from O when both ends are known.
	Backward bool
	// Params are the ends that are fixed from outside. Like a constant, such an end matches a path
	// of length zero even if the graph does not have it.
	Params []Param
}

// Graphs binds Source.Var to each named graph.
type Graphs struct {
	Header
	Source Source
}

// Filter keeps the rows for which an expression without EXISTS is true.
type Filter struct {
	Header
	Expr     algebra.Expr
	Volatile bool
}

// Extend binds a variable to the value of an expression without EXISTS.
type Extend struct {
	Header
	Var      algebra.Var
	Expr     algebra.Expr
	Volatile bool
	// Required drops a row for which the expression is an error.
	Required bool
	// Continues says that the step before it extended the same solutions.
	Continues bool
}

// Union gives each row to every branch.
type Union struct {
	Header
	Branches [][]Step
}

// Optional extends each row by Steps, and keeps the row as it is if that gives nothing. Tag holds
// the row's number while it passes through Steps.
type Optional struct {
	Header
	Steps []Step
	Tag   algebra.Var
}

// Exists tests whether Steps give anything for each row.
type Exists struct {
	Header
	Steps []Step
	Tag   algebra.Var
	Not   bool
	// Result receives the outcome. If it is NoVar, the rows that fail are dropped instead.
	Result algebra.Var
}

// Join joins with a table of Columns: Values, or else the rows that Build gives.
type Join struct {
	Header
	Columns []algebra.Var
	Keys    algebra.VarSet // the columns to hash
	Values  *Values
	Build   []Step
	// Params start Build off, so there is one table for each combination of their values.
	Params []Param
	// Overlap, unless empty, has variables of which both rows must bind at least one, as in MINUS.
	Overlap algebra.VarSet
	// ByValue, unless nil, pairs each row with only some of the table. A later filter drops the others anyway.
	ByValue *ByValue
	// Lateral says that the join is a LATERAL, for describing it.
	Lateral bool
}

// ByValue says that an expression over a join's table lies between two over the row, of which one may be nil.
type ByValue struct {
	Key, Lower, Upper algebra.Expr
	// Equality says that the key equals Lower, and there is no Upper.
	Equality bool
	// Needs are the variables of the bounds.
	Needs algebra.VarSet
}

// Values is a table of constants, stored row after row.
type Values struct {
	Cells []graph.ID
	Len   int
}

// Param is a variable whose value is fixed from outside: by EXISTS, GRAPH or pre-binding.
type Param struct {
	Var algebra.Var
	// From holds the value. It differs from Var if the outer row may leave Var unbound, because Var
	// may then gain a value that is not fixed.
	From algebra.Var
}

// Service joins with the answer of another endpoint.
type Service struct {
	Header
	Pattern  *algebra.Service
	Endpoint Operand
	Columns  []algebra.Var
	// Sendable are the variables whose values may be sent along to narrow the answer.
	Sendable algebra.VarSet
}

// Aggregate groups all rows.
type Aggregate struct {
	Header
	Keys       []algebra.Var
	Aggregates []algebra.Aggregate
	// Scope is what COUNT(DISTINCT *) compares.
	Scope []algebra.Var
	// Fixed variables keep the values that they had before the first step.
	Fixed algebra.VarSet
	// Volatile says that an argument must be evaluated once for each solution.
	Volatile bool
}

// Sort orders all rows, and keeps the first Limit unless that is algebra.NoLimit.
type Sort struct {
	Header
	Keys  []algebra.OrderKey
	Limit int
}

// Distinct keeps the first row for each combination of Vars.
type Distinct struct {
	Header
	Vars []algebra.Var
	// Ordered says that the rows may have been sorted, so that they must stay in order.
	Ordered bool
}

// Slice is OFFSET and LIMIT.
type Slice struct {
	Header
	Offset, Limit int
}
