package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql/algebra"
)

const (
	// Estimates stay within these bounds. What follows a step matters only if that gives a row.
	minRows, maxRows = 1, 1e30

	// prohibitiveCost is the cost of a part that would fail if it came next.
	prohibitiveCost = 1e100

	maxBeamWidth = 64
	// The search may spend this share of a plan's estimated cost on finding a better one.
	searchShare = 0.05
	// candidateCost is the cost of estimating one part as the next to join.
	candidateCost = 0.5
)

// An estimate describes the rows at one point of a plan.
type estimate struct {
	possible, certain algebra.VarSet
	rows              float64
	domains           []float32 // by variable; zero if unknown
}

func (e *estimate) bind(possible, certain algebra.VarSet) {
	e.possible, e.certain = e.possible.Union(possible), e.certain.Union(certain)
}

// absorb records that a part has been joined.
func (e *estimate) absorb(part *node, rows float64) {
	e.rows = max(rows, minRows)
	e.bind(part.possible.Union(part.graphs), part.certain.Union(part.graphs))
	if same, ok := part.operator.(*alias); ok {
		size := max(e.domains[same.a], e.domains[same.b])
		e.domains[same.a], e.domains[same.b] = size, size
	}
	for _, d := range part.summary.domains {
		if known := e.domains[d.v]; known == 0 || d.size < known {
			e.domains[d.v] = d.size
		}
	}
}

// ready reports whether the variables that a part needs are bound.
func (e *estimate) ready(part *node) bool {
	switch operator := part.operator.(type) {
	case *Scan:
		return true
	case *alias:
		return e.certain.Has(operator.a) || e.certain.Has(operator.b)
	case *valueJoin:
		return operator.by.Needs.SubsetOf(e.certain)
	case *tripleTerm:
		return e.certain.Has(operator.whole) || operator.vars.SubsetOf(e.certain)
	default:
		return part.graphs.SubsetOf(e.certain)
	}
}

// fanOut estimates the rows that a part gives for each row, and reports whether they share a
// variable.
func (e *estimate) fanOut(s *summary) (rows float64, connected bool) {
	largest, product := 1.0, 1.0
	for _, d := range s.domains {
		if e.possible.Has(d.v) {
			size := max(float64(d.size), min(float64(e.domains[d.v]), e.rows))
			largest, product, connected = max(largest, size), product*size, true
		}
	}
	// Variables of one pattern are seldom independent, so all but the most telling count for less.
	return s.rows / (largest * math.Sqrt(product/largest)), connected
}

// estimateJoin estimates the rows after joining a part, and the cost of doing so.
func (e *estimate) estimateJoin(part *node) (rows, cost float64) {
	s := &part.summary
	fanOut, connected := e.fanOut(s)
	rows = e.rows * fanOut
	byHash := s.cost + s.rows*buildCost + e.rows*probeCost
	switch operator := part.operator.(type) {
	case *alias:
		rows, cost = e.rows, e.rows*rowCost
		if e.possible.Has(operator.a) && e.possible.Has(operator.b) {
			rows /= float64(max(e.domains[operator.a], e.domains[operator.b], 1))
		}
	case *tripleTerm:
		rows, cost = e.rows/2, e.rows*decodeCost
	case *valueJoin:
		rows, cost = max(e.rows, math.Sqrt(rows)), byHash
	case *values:
		cost = e.rows * probeCost
	case *modifier:
		_, byKey := e.narrowing(part)
		cost = min(byHash, byKey)
		if e.possible.IsEmpty() {
			cost = s.cost // the first part needs no table
		}
	case *Service:
		cost = requestCost + (e.rows+rows)*seekCost
	default:
		cost = e.byIndex(part, rows, connected, byHash)
	}
	if !s.endpoints.SubsetOf(e.possible) {
		cost = prohibitiveCost
	} else if !s.endpoints.SubsetOf(e.certain) {
		cost = prohibitiveCost / 2 // a part still to come may bind the endpoint in the other rows
	}
	rows = min(rows, maxRows)
	return rows, cost + rows*rowCost
}

// byIndex returns the cost of a part that can look up the values it is given.
func (e *estimate) byIndex(part *node, rows float64, connected bool, byHash float64) float64 {
	s := &part.summary
	if !connected {
		return s.cost
	}
	switch operator := part.operator.(type) {
	case *Closure:
		if operator.S.IsVar() && operator.O.IsVar() {
			return e.rows*s.seeks + rows*seekCost
		}
	case *group:
		if operator.volatile || operator.sensitive.Intersects(e.possible) {
			return byHash
		}
	}
	return min(e.rows*s.seeks, byHash)
}

// narrowing returns the bound variables with whose values a modifier can be evaluated again and
// again, each time for just those solutions, and the cost of that.
func (e *estimate) narrowing(part *node) (keys algebra.VarSet, cost float64) {
	keys = e.certain.Intersect(part.partitions())
	if keys.IsEmpty() {
		return keys, math.Inf(1)
	}
	s, share := &part.summary, 1.0
	for v := range keys.All() {
		share = min(share, 1/s.domainOf(v))
	}
	// Unlike a scan, this cannot change its mind if there are more rows than estimated.
	const caution = 3
	return keys, caution * e.rows * (restartCost + s.seeks + s.cost*share)
}

// A joinOrder is an order for some of a group's parts, with the estimate after them.
type joinOrder struct {
	estimate
	cost  float64
	parts []int32 // the parts joined so far, then the others
	set   uint64  // the parts joined so far, if there are at most 64
}

// An extension is a joinOrder continued by one part.
type extension struct {
	from, at          int // the joinOrder, and the position in its parts
	rows, cost, score float64
	set               uint64
}

// beamSearch holds the buffers of the beam search.
type beamSearch struct {
	orders, next []joinOrder
	extensions   []extension
}

// order finds a cheap order in which to join parts. It is greedy at first, and widens to a beam
// search as far as the estimated cost repays the time. The result is valid until the next call.
func (p *planner) order(start *pipeline, parts []*node, filters []*condition) *joinOrder {
	if len(parts) > MaxJoinSize {
		p.fail(fault.New(fault.LimitExceeded, "the query joins more than %d patterns", MaxJoinSize))
		parts = nil
	}
	for _, part := range parts {
		p.summarise(part)
	}
	best := p.beam(start, parts, filters, 1)
	n := float64(len(parts))
	width := int(min(best.cost*searchShare/(n*n/2*candidateCost+1), maxBeamWidth))
	if width < 2 || len(parts) < 2 || len(parts) > 64 {
		return best
	}
	greedyCost := best.cost
	if best = p.beam(start, parts, filters, width); best.cost > greedyCost {
		best = p.beam(start, parts, filters, 1)
	}
	return best
}

func (p *planner) beam(start *pipeline, parts []*node, filters []*condition, width int) *joinOrder {
	s := &p.search
	s.orders = resize(s.orders, 1)
	first := &s.orders[0]
	first.copyFrom(&joinOrder{estimate: start.estimate})
	for i := range parts {
		first.parts = append(first.parts, int32(i))
	}
	for joined := 0; joined < len(parts) && !p.stopped(); joined++ {
		s.extensions = s.extensions[:0]
		for from := range s.orders {
			s.addExtensions(from, joined, parts, filters)
		}
		if len(s.extensions) == 0 {
			p.fail(fault.New(fault.Internal, "no pattern of a join can be evaluated next"))
			break
		}
		s.advance(s.bestExtensions(width), joined, parts)
	}
	return &s.orders[0]
}

func (s *beamSearch) addExtensions(from, joined int, parts []*node, filters []*condition) {
	r := &s.orders[from]
	for at := joined; at < len(parts); at++ {
		part := parts[r.parts[at]]
		if !r.ready(part) {
			continue
		}
		rows, cost := r.estimateJoin(part)
		for _, filter := range filters {
			if filter.vars.Intersects(part.possible) && completes(filter.vars.Without(r.possible), part) {
				share, each := filter.selectivity()
				rows, cost = rows*share, cost+rows*each
			}
		}
		cost += r.cost
		// Every part still to come costs about a seek for each row.
		score := cost + rows*float64(len(parts)-joined-1)*seekCost
		s.extensions = append(s.extensions, extension{from, at, rows, cost, score, r.set | 1<<(r.parts[at]%64)})
	}
}

func completes(missing algebra.VarSet, part *node) bool {
	return !missing.IsEmpty() && missing.SubsetOf(part.possible)
}

// bestExtensions returns the lowest scores, with one extension for any set of parts.
func (s *beamSearch) bestExtensions(width int) []extension {
	byScore := func(a, b extension) int { return cmp.Compare(a.score, b.score) }
	if width == 1 {
		s.extensions[0] = slices.MinFunc(s.extensions, byScore)
		return s.extensions[:1]
	}
	slices.SortFunc(s.extensions, byScore)
	best := s.extensions[:0]
	for _, m := range s.extensions {
		if len(best) < width && !slices.ContainsFunc(best, func(other extension) bool { return other.set == m.set }) {
			best = append(best, m)
		}
	}
	return best
}

func (s *beamSearch) advance(extensions []extension, joined int, parts []*node) {
	s.next = resize(s.next, len(extensions))
	for i, m := range extensions {
		r := &s.next[i]
		r.copyFrom(&s.orders[m.from])
		// Rotating keeps the others in the order written, which is the order that wins a tie.
		chosen := r.parts[m.at]
		copy(r.parts[joined+1:], r.parts[joined:m.at])
		r.parts[joined] = chosen
		r.absorb(parts[chosen], m.rows)
		r.cost, r.set = m.cost, m.set
	}
	s.orders, s.next = s.next, s.orders
}

// copyFrom makes r equal to other, in its own buffers.
func (r *joinOrder) copyFrom(other *joinOrder) {
	domains, parts := r.domains[:0], r.parts[:0]
	*r = *other
	r.domains, r.parts = slices.Insert(domains, 0, other.domains...), slices.Insert(parts, 0, other.parts...)
}

// resize sets the length of orders, keeping the buffers of those that it had before.
func resize(orders []joinOrder, n int) []joinOrder {
	return slices.Grow(orders[:cap(orders)], max(0, n-cap(orders)))[:n]
}
