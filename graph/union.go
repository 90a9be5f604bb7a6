package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph/internal/run"
	"github.com/onticdb/ontic/rdf"
)

// pairFlag marks a G that stands for the default graph and one other. Such an ID has no tag, and
// holds the serial number of the other graph's IRI.
const pairFlag ID = localFlag >> 1

// DefaultWith returns the G of a pattern that matches each distinct triple of the default graph and
// of the graph with this IRI once. Like UnionGraph it is a union, unless that graph has no quads: then
// it is DefaultGraph.
func (s *Snapshot) DefaultWith(name rdf.Term) ID {
	id, known := s.Lookup(name)
	if !known || !name.IsIRI() || !s.Unfiltered().Has(Quad{G: id}) {
		return DefaultGraph
	}
	return pairFlag | id&payloadMask
}

// IsUnion reports whether a pattern's G is UnionGraph or a union that DefaultWith gave.
func (id ID) IsUnion() bool { return id.tag() == 0 && id >= UnionGraph }

// NamedPart returns the G that matches the quads which a union takes from named graphs.
func (id ID) NamedPart() ID {
	if id == UnionGraph {
		return AnyNamedGraph
	}
	return tagIRI | id&^pairFlag
}

// WithQueryGraph returns the snapshot with another QueryGraph, in constant time. A transaction that
// is begun on it does not keep that.
func (s *Snapshot) WithQueryGraph(g ID) *Snapshot {
	if g == s.queryGraph {
		return s
	}
	return &Snapshot{state: s.state, filter: s.filter, overlaid: s.overlaid, queryGraph: g}
}

// QueryGraph returns the G of the patterns for which a query names no graph: DefaultGraph, or a union.
// The snapshot carries it so that whoever is given the data reads it as its owner means it to be read.
func (s *Snapshot) QueryGraph() ID { return s.queryGraph }

// MayRepeat reports, straight after a seek, whether Count may count one row several times.
func (c *Cursor) MayRepeat() bool {
	// The sources of named graphs come last.
	active := c.rows.active
	return c.scope.isUnion() && len(active) > 0 && c.rows.sources[active[len(active)-1]].named
}

const (
	// rowsPerSeek is about how many rows of a union can be read in the time of one seek.
	rowsPerSeek = 8
	// maxCountedGraphs bounds the named graphs that are looked at one by one to count a union.
	maxCountedGraphs = 16
)

// CountRows returns the number of quads that Match gives, which in a union is less than Count if
// graphs share triples. It takes time for the matches that are outside the graph with the most, or for
// all if that graph is one of many named ones.
func (s *Snapshot) CountRows(pattern Quad) int {
	c := s.seek(pattern)
	defer s.cursors[c.order].Put(c)
	if !c.MayRepeat() {
		return c.Count()
	}
	if s.filter == nil {
		if parts, pays := s.splitUnion(pattern, c.Count()); pays {
			n := parts[0].quads
			for i := 1; i < len(parts); i++ {
				n += s.countOutside(pattern, parts[i].graph, parts[:i])
			}
			return n
		}
	}
	return c.read(&[4][]ID{}, math.MaxInt)
}

// A unionPart is a G within a union, with the number of its quads that match a pattern.
type unionPart struct {
	graph ID
	quads int
}

// splitUnion divides the matches of a pattern into parts, of which the first is a single graph. It
// reports whether seeking each match of the others is cheaper than reading all.
func (s *Snapshot) splitUnion(pattern Quad, total int) (parts []unionPart, pays bool) {
	part := func(g ID) unionPart {
		return unionPart{g, s.Count(Quad{S: pattern.S, P: pattern.P, O: pattern.O, G: g})}
	}
	worthSeeking := func() bool { return (total-parts[0].quads)*(len(parts)-1)*rowsPerSeek <= total }
	unnamed := part(DefaultGraph)
	parts = []unionPart{unnamed, {pattern.G.NamedPart(), total - unnamed.quads}}
	if worthSeeking() {
		return parts, true
	}
	if pattern.G == UnionGraph {
		if total < maxCountedGraphs*rowsPerSeek {
			return nil, false
		}
		parts = parts[:1]
		for g := range s.Graphs() {
			if len(parts) > maxCountedGraphs {
				return nil, false
			}
			parts = append(parts, part(g))
		}
	}
	parts = slices.DeleteFunc(parts, func(p unionPart) bool { return p.quads == 0 })
	slices.SortFunc(parts, func(a, b unionPart) int { return cmp.Compare(b.quads, a.quads) })
	return parts, len(parts) > 0 && worthSeeking()
}

// countOutside counts the distinct triples that match a pattern in g and are in none of some graphs.
func (s *Snapshot) countOutside(pattern Quad, g ID, others []unionPart) (n int) {
	probe := s.pooledCursor(OrderFor(pattern.S != None, pattern.P != None, pattern.O != None))
	defer s.cursors[probe.order].Put(probe)
	var last Quad
	holdsLast := func(other unionPart) bool {
		probe.Seek(Quad{S: last.S, P: last.P, O: last.O, G: other.graph})
		return probe.Count() > 0
	}
	pattern.G = g
	for q := range s.Match(pattern) {
		q.G = None
		if q == last {
			continue
		}
		last = q
		if !slices.ContainsFunc(others, holdsLast) {
			n++
		}
	}
	return n
}

// withoutRepeats drops the rows whose triple is that of the row before, which for the first is last.
func withoutRepeats(rows []int32, keys *[4][]ID, last run.Key) []int32 {
	kept, a, b, c := rows[:0], ID(last[0]), ID(last[1]), ID(last[2])
	for _, i := range rows {
		if keys[2][i] != c || keys[1][i] != b || keys[0][i] != a {
			kept, a, b, c = append(kept, i), keys[0][i], keys[1][i], keys[2][i]
		}
	}
	return kept
}
