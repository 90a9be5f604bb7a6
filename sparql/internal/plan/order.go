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

	// lastResort is the cost of a part that would fail if it came next.
	lastResort = 1e100

	maxBeamWidth = 64
	// The search may spend this share of a plan's estimated cost on finding a better one.
	searchShare = 0.05
	// candidateCost is the cost of weighing one part as the next to join.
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
	if same, ok := part.shape.(*alias); ok {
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
	switch shape := part.shape.(type) {
	case *Scan:
		return true
	case *alias:
		return e.certain.Has(shape.a) || e.certain.Has(shape.b)
	case *tripleTerm:
		return e.certain.Has(shape.whole) || shape.vars.SubsetOf(e.certain)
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

// weigh estimates the rows after joining a part, and the cost of doing so.
func (e *estimate) weigh(part *node) (rows, cost float64) {
	s := &part.summary
	fanOut, connected := e.fanOut(s)
	rows = e.rows * fanOut
	byHash := s.cost + s.rows*buildCost + e.rows*probeCost
	switch shape := part.shape.(type) {
	case *alias:
		rows, cost = e.rows, e.rows*rowCost
		if e.possible.Has(shape.a) && e.possible.Has(shape.b) {
			rows /= float64(max(e.domains[shape.a], e.domains[shape.b], 1))
		}
	case *tripleTerm:
		rows, cost = e.rows/2, e.rows*decodeCost
	case *values:
		cost = e.rows * probeCost
	case *modifier:
		_, byKey := e.narrowing(part)
		if cost = min(byHash, byKey); e.possible.IsEmpty() {
			cost = s.cost // the first part needs no table
		}
	case *Service:
		cost = requestCost + (e.rows+rows)*seekCost
	default:
		cost = e.byIndex(part, rows, connected, byHash)
	}
	if !s.endpoints.SubsetOf(e.possible) {
		cost = lastResort
	} else if !s.endpoints.SubsetOf(e.certain) {
		cost = lastResort / 2 // a part still to come may bind the endpoint in the other rows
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
	switch shape := part.shape.(type) {
	case *Closure:
		if shape.S.IsVar() && shape.O.IsVar() {
			return e.rows*s.seeks + rows*seekCost
		}
	case *group:
		if shape.volatile || shape.sensitive.Intersects(e.possible) {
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

// A route is an order for some of a group's parts.
type route struct {
	estimate
	cost  float64
	parts []int32 // the parts joined so far, then the others
	set   uint64  // the parts joined so far, if there are at most 64
}

// A move is a route continued by one part.
type move struct {
	from, at          int // the route, and the position in its parts
	rows, cost, score float64
	set               uint64
}

// search holds the buffers of the beam search.
type search struct {
	routes, next []route
	moves        []move
}

// order finds a cheap order in which to join parts. It is greedy at first, and widens to a beam
// search as far as the estimated cost repays the time. The route is valid until the next call.
func (p *planner) order(start *pipeline, parts []*node, filters []*condition) *route {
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

func (p *planner) beam(start *pipeline, parts []*node, filters []*condition, width int) *route {
	s := &p.search
	s.routes = resize(s.routes, 1)
	first := &s.routes[0]
	first.copyFrom(&route{estimate: start.estimate})
	for i := range parts {
		first.parts = append(first.parts, int32(i))
	}
	for joined := 0; joined < len(parts) && !p.stopped(); joined++ {
		s.moves = s.moves[:0]
		for from := range s.routes {
			s.addMoves(from, joined, parts, filters)
		}
		if len(s.moves) == 0 {
			p.fail(fault.New(fault.Internal, "no pattern of a join can be evaluated next"))
			break
		}
		s.advance(s.bestMoves(width), joined, parts)
	}
	return &s.routes[0]
}

func (s *search) addMoves(from, joined int, parts []*node, filters []*condition) {
	r := &s.routes[from]
	for at := joined; at < len(parts); at++ {
		part := parts[r.parts[at]]
		if !r.ready(part) {
			continue
		}
		rows, cost := r.weigh(part)
		for _, filter := range filters {
			if filter.vars.Intersects(part.possible) && completes(filter.vars.Without(r.possible), part) {
				share, each := filter.selectivity()
				rows, cost = rows*share, cost+rows*each
			}
		}
		cost += r.cost
		// Every part still to come costs about a seek for each row.
		score := cost + rows*float64(len(parts)-joined-1)*seekCost
		s.moves = append(s.moves, move{from, at, rows, cost, score, r.set | 1<<(r.parts[at]%64)})
	}
}

func completes(missing algebra.VarSet, part *node) bool {
	return !missing.IsEmpty() && missing.SubsetOf(part.possible)
}

// bestMoves returns the lowest scores, with one move for any set of parts.
func (s *search) bestMoves(width int) []move {
	byScore := func(a, b move) int { return cmp.Compare(a.score, b.score) }
	if width == 1 {
		s.moves[0] = slices.MinFunc(s.moves, byScore)
		return s.moves[:1]
	}
	slices.SortFunc(s.moves, byScore)
	best := s.moves[:0]
	for _, m := range s.moves {
		if len(best) < width && !slices.ContainsFunc(best, func(other move) bool { return other.set == m.set }) {
			best = append(best, m)
		}
	}
	return best
}

func (s *search) advance(moves []move, joined int, parts []*node) {
	s.next = resize(s.next, len(moves))
	for i, m := range moves {
		r := &s.next[i]
		r.copyFrom(&s.routes[m.from])
		// Rotating keeps the others in the order written, which is the order that wins a tie.
		chosen := r.parts[m.at]
		copy(r.parts[joined+1:], r.parts[joined:m.at])
		r.parts[joined] = chosen
		r.absorb(parts[chosen], m.rows)
		r.cost, r.set = m.cost, m.set
	}
	s.routes, s.next = s.next, s.routes
}

// copyFrom makes r equal to other, in its own buffers.
func (r *route) copyFrom(other *route) {
	domains, parts := r.domains[:0], r.parts[:0]
	*r = *other
	r.domains, r.parts = slices.Insert(domains, 0, other.domains...), slices.Insert(parts, 0, other.parts...)
}

// resize sets the length of routes, keeping the buffers of those that it had before.
func resize(routes []route, n int) []route {
	return slices.Grow(routes[:cap(routes)], max(0, n-cap(routes)))[:n]
}
