package plan

import (
	"github.com/onticdb/ontic/sparql/algebra"
)

// A node is a pattern in the form that the planner works on.
type node struct {
	// operator is a *group, *union, *values, *alias, *tripleTerm, *valueJoin or *modifier, or the *Scan, *Closure,
	// *Graphs or *Service that the node becomes.
	operator operator

	possible, certain algebra.VarSet
	// mentioned has every variable that occurs inside, in scope or not.
	mentioned algebra.VarSet
	// graphs has the variable that names the active graph, for a pattern inside GRAPH ?g. That is
	// not ?g itself, which is out of scope there. A triple pattern can bind it; any other node needs
	// it bound.
	graphs algebra.VarSet

	summary    summary
	summarised bool
}

type operator interface{ isOperator() }

func (*group) isOperator()      {}
func (*union) isOperator()      {}
func (*values) isOperator()     {}
func (*alias) isOperator()      {}
func (*tripleTerm) isOperator() {}
func (*valueJoin) isOperator()  {}
func (*modifier) isOperator()   {}
func (*Scan) isOperator()       {}
func (*Closure) isOperator()    {}
func (*Graphs) isOperator()     {}
func (*Service) isOperator()    {}

// A group joins its parts in any order, then applies its tail in order. Each filter may run as soon
// as its variables are settled.
type group struct {
	parts   []*node
	tail    []tailOp
	filters []*condition
	// sensitive has the variables that must not be bound beforehand: the tail or a filter would see
	// a value where the algebra has none.
	sensitive algebra.VarSet
	// volatile says that an expression must run exactly once for each solution of this group.
	volatile bool
}

// A tailOp is OPTIONAL, MINUS, BIND or LATERAL.
type tailOp struct {
	kind       tailKind
	right      *node          // OPTIONAL, MINUS
	conditions []*condition   // OPTIONAL; the one expression of BIND
	target     algebra.Var    // BIND
	adds       algebra.VarSet // OPTIONAL, BIND
	shared     algebra.VarSet // MINUS: the variables that both sides may bind
	overlaps   bool           // MINUS: one of them is always bound on both sides
}

type tailKind uint8

const (
	tailOptional tailKind = iota
	tailMinus
	tailBind
	tailLateral
)

type union struct{ branches []*node }

type values struct {
	columns []algebra.Var
	table   Values
}

// An alias says that two variables are the same term. Either binds the other.
type alias struct{ a, b algebra.Var }

// A tripleTerm says that whole is the triple term made of parts. Either binds the other.
type tripleTerm struct {
	whole algebra.Var
	parts [3]algebra.Expr // variables and constants
	vars  algebra.VarSet  // those of parts
}

// A modifier needs all the solutions of its input: GROUP BY, ORDER BY, DISTINCT or a slice.
type modifier struct {
	input  *node
	step   Step
	exists []existsTest // used by the step's expressions
	// partitions is as in node.partitions.
	partitions algebra.VarSet
}

// partitions returns the variables by which the solutions of n can be computed separately: those for
// one value of such a variable depend only on the matches that have this value.
func (n *node) partitions() algebra.VarSet {
	switch operator := n.operator.(type) {
	case *modifier:
		return operator.partitions
	case *group:
		var vars algebra.VarSet
		for _, part := range operator.parts {
			vars.AddAll(part.partitions())
		}
		if operator.volatile {
			return algebra.VarSet{}
		}
		return vars.Without(operator.sensitive)
	case *Scan:
		return n.certain
	default:
		return algebra.VarSet{}
	}
}

// newNode returns a node that binds every one of vars.
func (p *planner) newNode(operator operator, vars algebra.VarSet) *node {
	if len(p.nodes) == cap(p.nodes) {
		p.nodes = make([]node, 0, min(2*cap(p.nodes)+4, 32))
	}
	p.nodes = append(p.nodes, node{operator: operator, possible: vars, certain: vars, mentioned: vars})
	return &p.nodes[len(p.nodes)-1]
}

// contain records that inner occurs inside n.
func (n *node) contain(mentioned, graphs algebra.VarSet) {
	n.mentioned = n.mentioned.Union(mentioned)
	n.graphs = n.graphs.Union(graphs)
}

// addPart joins a part into n, a group that is not sensitive to it.
func (n *node) addPart(part *node) {
	g := n.operator.(*group)
	g.parts = append(g.parts, part)
	n.widen(part)
}

func (n *node) widen(joined *node) {
	n.possible = n.possible.Union(joined.possible)
	n.certain = n.certain.Union(joined.certain)
	n.contain(joined.mentioned, joined.graphs)
}

func (p *planner) emptyGroup() *node { return p.newNode(&group{}, algebra.VarSet{}) }

// nest returns a new group whose one part is n.
func (p *planner) nest(n *node) *node {
	outer := p.emptyGroup()
	outer.addPart(n)
	return outer
}

func (p *planner) asGroup(n *node) (*node, *group) {
	if _, ok := n.operator.(*group); !ok {
		n = p.nest(n)
	}
	return n, n.operator.(*group)
}

// merge joins two nodes into one group, consuming both. A group is flattened into it unless the
// other side binds a variable to which it is sensitive.
func (p *planner) merge(left, right *node) *node {
	if !p.canFlatten(left, right) {
		left = p.nest(left)
	}
	if !p.canFlatten(right, left) {
		left.addPart(right)
		return left
	}
	into, from := left.operator.(*group), right.operator.(*group)
	into.parts = append(into.parts, from.parts...)
	into.tail = append(into.tail, from.tail...)
	into.filters = append(into.filters, from.filters...)
	into.sensitive = into.sensitive.Union(from.sensitive)
	left.widen(right)
	return left
}

func (p *planner) canFlatten(n, beside *node) bool {
	g, ok := n.operator.(*group)
	return ok && !g.volatile && !g.sensitive.Intersects(beside.possible.Union(p.awaitedEndpoints(beside)))
}

// appendTail applies op, which reads or binds the variables in touches, to the solutions of n.
func (p *planner) appendTail(n *node, op tailOp, touches algebra.VarSet) *node {
	n, g := p.asGroup(n)
	// The group's filters came before op, so they must not see what it binds.
	for _, filter := range g.filters {
		if filter.volatile || filter.vars.Without(n.certain).Intersects(op.adds) {
			n = p.nest(n)
			g = n.operator.(*group)
			break
		}
	}
	g.tail = append(g.tail, op)
	g.sensitive = g.sensitive.Union(touches.Without(n.certain))
	n.possible = n.possible.Union(op.adds)
	n.contain(touches, algebra.VarSet{})
	if op.right != nil {
		n.contain(op.right.mentioned, op.right.graphs)
	}
	for _, c := range op.conditions {
		g.volatile = g.volatile || c.volatile
		n.contain(c.vars, c.graphs)
	}
	return n
}

// appendFilter applies a condition to the solutions of n.
func (p *planner) appendFilter(n *node, c *condition) *node {
	n, g := p.asGroup(n)
	g.filters = append(g.filters, c)
	boundScans(g, c)
	g.sensitive = g.sensitive.Union(c.vars.Without(n.certain))
	g.volatile = g.volatile || c.volatile
	n.contain(c.vars, c.graphs)
	return n
}
