package update

import "github.com/onticdb/ontic/graph"

// holders finds the graphs of a union that held a triple when an operation began.
type holders struct {
	writer    *Writer
	before    *graph.Snapshot
	namedPart graph.ID
	// Each cursor keeps to one kind of graph, so that it remembers where that has nothing.
	named, unnamed graph.Cursor
	protected      map[graph.ID]bool
}

func (w *Writer) newHolders(before *graph.Snapshot, union graph.ID) *holders {
	h := &holders{writer: w, before: before, namedPart: union.NamedPart(), protected: map[graph.ID]bool{}}
	// With the predicate first, one gap in a small graph covers all the triples of a bulk delete.
	h.named.Reset(before, graph.PSO)
	h.unnamed.Reset(before, graph.PSO)
	return h
}

// delete removes a triple from every writable graph. It appends the named ones among them to graphs,
// and reports whether a protected graph holds the triple.
func (h *holders) delete(triple graph.Quad, graphs []graph.ID) (_ []graph.ID, protected bool) {
	h.deleteQuad(triple)
	triple.G = h.namedPart
	h.named.Seek(triple)
	for quad, ok := h.named.Next(); ok; quad, ok = h.named.Next() {
		if h.isProtected(quad.G) {
			protected = true
			continue
		}
		h.deleteQuad(quad)
		graphs = append(graphs, quad.G)
	}
	return graphs, protected
}

func (h *holders) deleteQuad(quad graph.Quad) {
	if h.writer.Txn.Delete(quad) {
		h.writer.replaced.note(quad)
	}
}

func (h *holders) inUnnamedGraph(triple graph.Quad) bool {
	h.unnamed.Seek(triple)
	_, found := h.unnamed.Next()
	return found
}

func (h *holders) isProtected(id graph.ID) bool {
	protected, known := h.protected[id]
	if !known {
		protected = h.writer.isProtected(h.before.Term(id))
		h.protected[id] = protected
	}
	return protected
}
