package plan

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// Costs, in units of one index seek.
const (
	seekCost    = 1
	rowCost     = 0.1  // writing a row
	probeCost   = 0.2  // looking a row up in a hash table
	buildCost   = 0.3  // putting a row in a hash table
	compareCost = 0.1  // an expression over inline values
	decodeCost  = 1.5  // an expression over dictionary terms
	restartCost = 10   // running a pipeline once more
	requestCost = 5000 // asking another endpoint
)

// Guesses for what the store does not count.
const (
	guessedPredicates = 50
	guessedGraphs     = 10
	closureDepth      = 4
	remoteRows        = 1e5
)

// A summary estimates a node's evaluation with no variable bound beforehand.
type summary struct {
	rows, cost float64
	// seeks is the cost for each row that is given to the node with its variables bound.
	seeks     float64
	domains   []domain
	storage   [3]domain
	endpoints algebra.VarSet // see awaitedEndpoints
}

// A domain is the number of terms from which a variable's values are drawn. Two patterns are assumed
// to draw from nested sets, so a join divides the product of their rows by the larger domain.
type domain struct {
	v    algebra.Var
	size float32
}

func (s *summary) addDomain(operand Operand, size float64) {
	if operand.IsVar() {
		s.domains = append(s.domains, domain{operand.Var, float32(min(max(size, 1), maxRows))})
	}
}

func (s *summary) domainOf(v algebra.Var) float64 {
	for _, d := range s.domains {
		if d.v == v {
			return float64(d.size)
		}
	}
	return s.rows
}

func (p *planner) summarise(n *node) *summary {
	s := &n.summary
	if n.summarised {
		return s
	}
	n.summarised, s.domains, s.endpoints = true, s.storage[:0], p.awaitedEndpoints(n)
	switch operator := n.operator.(type) {
	case *Scan:
		p.summariseScan(s, operator)
	case *Closure:
		p.summariseClosure(s, operator)
	case *group:
		p.summariseGroup(s, n, operator)
	case *union:
		p.summariseUnion(s, n, operator)
	case *modifier:
		p.summariseModifier(s, n, operator)
	case *valueJoin:
		inner := p.summarise(operator.input)
		s.rows, s.cost, s.domains = inner.rows, inner.cost, inner.domains
	case *values:
		s.rows = float64(operator.table.Len)
		s.addDomains(n.possible, s.rows)
	case *Graphs:
		s.rows, s.seeks, s.cost = guessedGraphs, seekCost, guessedGraphs*seekCost
		s.addDomains(n.possible, s.rows)
	case *Service:
		s.rows, s.cost = remoteRows, requestCost+remoteRows*seekCost
		s.addDomains(n.possible, s.rows)
	}
	return s
}

func (s *summary) addDomains(vars algebra.VarSet, size float64) {
	for v := range vars.All() {
		s.addDomain(variable(v), size)
	}
}

func (p *planner) summariseScan(s *summary, scan *Scan) {
	if p.Statistics.IsFiltered() && p.stopped() {
		return
	}
	scan.Count = p.Statistics.Estimate(scan.Constants())
	s.rows, s.seeks = float64(p.narrow(scan)), seekCost
	s.cost = seekCost + s.rows*rowCost
	subject, predicate, object := scan.Pattern[0], scan.Pattern[1], scan.Pattern[2]
	stats := p.Statistics.Predicate(predicate.ID)
	subjects := float64(stats.Subjects)
	// The subjects of rdf:type are everything, while the other patterns are about this one class.
	if !object.IsVar() && predicate.ID == p.id(vocab.RDFType) {
		subjects = s.rows
	}
	s.addDomain(subject, subjects)
	s.addDomain(predicate, guessedPredicates)
	objects := float64(stats.Objects)
	if scan.Narrowed {
		objects *= s.rows / float64(scan.Count)
	}
	s.addDomain(object, objects)
	scan.Distinct = [3]int{int(subjects), guessedPredicates, int(objects)}
	if !subject.IsVar() || !object.IsVar() {
		scan.Distinct = [3]int{scan.Count, guessedPredicates, scan.Count}
	}
	if scan.Source.Var != NoVar {
		s.addDomain(variable(scan.Source.Var), guessedGraphs)
	}
}

func (p *planner) summariseClosure(s *summary, c *Closure) {
	var edges, subjects, objects float64
	count := func(predicate graph.ID) {
		if p.Statistics.IsFiltered() && p.stopped() {
			return
		}
		stats := p.Statistics.Predicate(predicate)
		subjects, objects = subjects+float64(stats.Subjects), objects+float64(stats.Objects)
		pattern := graph.Quad{S: c.S.ID, P: predicate, G: c.Source.Graph}
		if c.S.IsVar() {
			pattern.O = c.O.ID
		}
		edges += float64(p.Statistics.Estimate(pattern))
	}
	algebra.WalkPath(c.Path, func(path algebra.Path) {
		switch path := path.(type) {
		case *algebra.Link:
			count(p.id(path.IRI))
		case *algebra.NegatedSet:
			count(graph.None)
		}
	})
	s.rows = 1 + edges*closureDepth
	if _, needsEdge := c.Path.(*algebra.OneOrMore); !needsEdge && c.S.IsVar() && c.O.IsVar() {
		all := p.Statistics.Predicate(graph.None)
		nodes := float64(all.Subjects + all.Objects)
		s.rows, subjects, objects = nodes*(1+s.rows/max(subjects, 1)), nodes, nodes
	}
	s.seeks, s.cost = closureDepth*seekCost, s.rows*(seekCost+buildCost)
	s.addDomain(c.S, subjects)
	s.addDomain(c.O, objects)
}

func (p *planner) summariseGroup(s *summary, n *node, g *group) {
	start := p.seed(nil)
	given := n.graphs.Union(s.endpoints)
	start.bind(given, given)
	best := p.order(start, g.parts, g.filters)
	s.rows, s.cost = best.rows, best.cost+best.rows*float64(len(g.tail))*seekCost
	for v := range n.possible.All() {
		if size := best.domains[v]; size > 0 {
			s.addDomain(variable(v), float64(size))
		} else {
			s.addDomain(variable(v), s.rows)
		}
	}
	for _, part := range g.parts {
		s.seeks += part.summary.seeks
	}
}

func (p *planner) summariseUnion(s *summary, n *node, u *union) {
	for _, branch := range u.branches {
		b := p.summarise(branch)
		s.rows, s.cost, s.seeks = s.rows+b.rows, s.cost+b.cost, s.seeks+b.seeks
	}
	for v := range n.possible.All() {
		size := 0.0
		for _, branch := range u.branches {
			if branch.possible.Has(v) {
				size = max(size, branch.summary.domainOf(v))
			}
		}
		s.addDomain(variable(v), size)
	}
}

func (p *planner) summariseModifier(s *summary, n *node, m *modifier) {
	input := p.summarise(m.input)
	s.rows = modifiedRows(m.step, input.rows, input.domainOf)
	s.cost, s.seeks = input.cost+input.rows*buildCost, input.seeks
	for v := range n.possible.All() {
		s.addDomain(variable(v), input.domainOf(v))
	}
}

// modifiedRows estimates the rows that a modifier's step makes of some rows.
func modifiedRows(step Step, rows float64, domainOf func(algebra.Var) float64) float64 {
	combinations := func(vars []algebra.Var) float64 {
		product := 1.0
		for _, v := range vars {
			product = min(product*domainOf(v), maxRows)
		}
		return product
	}
	limit := algebra.NoLimit
	switch step := step.(type) {
	case *Aggregate:
		return min(max(rows, 1), combinations(step.Keys))
	case *Distinct:
		return min(rows, combinations(step.Vars))
	case *Sort:
		limit = step.Limit
	case *Slice:
		rows, limit = max(rows-float64(step.Offset), 0), step.Limit
	}
	if limit == algebra.NoLimit {
		return rows
	}
	return min(rows, float64(limit))
}
