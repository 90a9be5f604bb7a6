package algebra

import "github.com/onticdb/ontic/rdf"

// Pattern is a graph pattern or a solution modifier: a pointer to one of the types in this file.
type Pattern interface{ isPattern() }

// BGP is a basic graph pattern. Without triples it is the identity of Join: one empty solution.
type BGP struct{ Triples []TriplePattern }

// PathPattern matches a property path. A plain or inverted IRI becomes a triple pattern instead,
// and a sequence at the top of a path is split at fresh variables (section 18.2.2.4).
type PathPattern struct {
	S    Node
	Path Path
	O    Node
}

// Join joins two or more patterns.
type Join struct{ Inputs []Pattern }

// LeftJoin is OPTIONAL. Expr, which may be nil, sees the variables of both sides.
type LeftJoin struct {
	Left, Right Pattern
	Expr        Expr
}

// Minus removes the solutions of Left that are compatible with a solution of Right and share a
// bound variable with it.
type Minus struct{ Left, Right Pattern }

// Lateral evaluates Right once for each solution of Left, with the variables of that solution fixed, and joins
// the two (SEP-0006).
type Lateral struct{ Left, Right Pattern }

// Union concatenates the solutions of two or more patterns.
type Union struct{ Inputs []Pattern }

// Filter keeps the solutions for which Expr is true. A group's filters are one And.
type Filter struct {
	Input Pattern
	Expr  Expr
}

// Extend binds Var, which is not in scope in Input, and leaves it unbound on an error.
type Extend struct {
	Input Pattern
	Var   Var
	Expr  Expr
}

// Graph evaluates Input in a named graph. A variable Name is joined afterwards: it is not bound
// while Input is evaluated.
type Graph struct {
	Name  Node
	Input Pattern
}

// Service evaluates Input at another endpoint.
type Service struct {
	Endpoint Node
	Silent   bool
	Input    Pattern
}

// Values is inline data. The zero Term is UNDEF.
type Values struct {
	Vars []Var
	Rows [][]rdf.Term
}

// Group gives one solution for each group, binding Keys and each aggregate's Var. Without keys
// there is exactly one group, even for no input. A key that is an expression is bound by an Extend
// below; HAVING is a Filter above.
type Group struct {
	Input      Pattern
	Keys       []Var
	Aggregates []Aggregate
}

// Aggregate is one set function of a Group.
type Aggregate struct {
	Var      Var // unnamed; expressions above the Group refer to the result by it
	Func     AggregateFunc
	Distinct bool
	// Expr is nil for COUNT(*). COUNT(DISTINCT *) compares the named variables in scope only.
	Expr      Expr
	Separator string // GROUP_CONCAT: " " unless the query gives one
}

// AggregateFunc is a set function.
type AggregateFunc uint8

// The set functions.
const (
	Count AggregateFunc = iota
	Sum
	Min
	Max
	Avg
	Sample
	GroupConcat

	// The rest are Jena's.
	StdevSample
	StdevPopulation
	VarianceSample
	VariancePopulation
	Median
	Mode

	// AggregateFuncCount is one more than the largest AggregateFunc.
	AggregateFuncCount
)

// String returns the function's keyword.
func (f AggregateFunc) String() string {
	return [AggregateFuncCount]string{
		"COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT", "STDEV_SAMP", "STDEV_POP", "VAR_SAMP", "VAR_POP", "MEDIAN", "MODE",
	}[f]
}

// OrderBy sorts solutions.
type OrderBy struct {
	Input Pattern
	Keys  []OrderKey
}

// OrderKey is one condition of ORDER BY.
type OrderKey struct {
	Expr       Expr
	Descending bool
}

// Project keeps Vars, which are distinct. Every SELECT has one, with * expanded.
type Project struct {
	Input Pattern
	Vars  []Var
}

// Distinct removes repeated solutions.
type Distinct struct{ Input Pattern }

// Reduced may remove repeated solutions.
type Reduced struct{ Input Pattern }

// Slice is OFFSET and LIMIT. Either may be as large as math.MaxInt, so their sum can overflow.
type Slice struct {
	Input  Pattern
	Offset int
	Limit  int // NoLimit if absent
}

// NoLimit is the Limit of a Slice that has only an offset.
const NoLimit = -1

func (*BGP) isPattern()         {}
func (*PathPattern) isPattern() {}
func (*Join) isPattern()        {}
func (*LeftJoin) isPattern()    {}
func (*Minus) isPattern()       {}
func (*Lateral) isPattern()     {}
func (*Union) isPattern()       {}
func (*Filter) isPattern()      {}
func (*Extend) isPattern()      {}
func (*Graph) isPattern()       {}
func (*Service) isPattern()     {}
func (*Values) isPattern()      {}
func (*Group) isPattern()       {}
func (*OrderBy) isPattern()     {}
func (*Project) isPattern()     {}
func (*Distinct) isPattern()    {}
func (*Reduced) isPattern()     {}
func (*Slice) isPattern()       {}
