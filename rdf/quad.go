package rdf

// A Quad is a triple in a graph. A zero G is the default graph.
type Quad struct{ S, P, O, G Term }

// Clone returns an equal quad that shares no memory with q.
func (q Quad) Clone() Quad { return Quad{q.S.Clone(), q.P.Clone(), q.O.Clone(), q.G.Clone()} }
