package update

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/exec"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A placement applies the solutions of a DELETE/INSERT whose default graph is a union. Each triple
// that a solution inserts without GRAPH goes to the graphs that held the most similar triple which it
// deletes without GRAPH. A triple that is only in protected graphs stays, so nothing replaces it.
type placement struct {
	*modification
	holders          *holders
	deletes, inserts *exec.Template
	deleted          []deletedTriple
	inserted         []templateQuad
	graphs           []graph.ID // reused by graphsFor
}

// A templateQuad is a quad of a template, with its variables.
type templateQuad struct {
	*algebra.QuadPattern
	vars algebra.VarSet
}

func newTemplateQuad(quad *algebra.QuadPattern) templateQuad {
	t := templateQuad{QuadPattern: quad}
	for _, node := range nodesOf(&quad.TriplePattern) {
		t.vars.AddNode(node)
	}
	return t
}

func nodesOf(t *algebra.TriplePattern) [3]algebra.Node { return [...]algebra.Node{t.S, t.P, t.O} }

func namesNoGraph(quad algebra.QuadPattern) bool { return quad.G.Kind == algebra.KindNone }

// A deletedTriple is a quad of the DELETE template.
type deletedTriple struct {
	templateQuad
	// matched says that WHERE looks for the triple, and optional has those of its variables that a
	// solution may lack.
	matched  bool
	optional algebra.VarSet

	// The rest is about the present solution, and is zero for a quad with GRAPH.
	triple    graph.Quad
	graphs    []graph.ID // the writable graphs that held it
	protected bool       // a protected graph holds it
}

// deletesFromUnion reports whether an operation deletes from a default graph that is several graphs.
// With WITH or USING it is not, and the templates mean what the specification says.
func deletesFromUnion(operation *algebra.Modify, where *plan.Plan) bool {
	return where.Dataset.Default.Graph.IsUnion() && slices.ContainsFunc(operation.Delete, namesNoGraph)
}

func (m *modification) newPlacement(operation *algebra.Modify, where *plan.Plan, deletes, inserts *exec.Template) *placement {
	p := &placement{modification: m, holders: m.newHolders(where.Snapshot, where.Dataset.Default.Graph), deletes: deletes, inserts: inserts}
	for i := range operation.Insert {
		p.inserted = append(p.inserted, newTemplateQuad(&operation.Insert[i]))
	}
	certain, sought := algebra.Certain(operation.Where), soughtTriples(operation.Where)
	for i := range operation.Delete {
		d := deletedTriple{templateQuad: newTemplateQuad(&operation.Delete[i])}
		d.optional = d.vars.Without(certain)
		d.matched = len(p.inserted) > 0 && slices.ContainsFunc(sought, d.canMatch)
		p.deleted = append(p.deleted, d)
	}
	return p
}

// soughtTriples returns the triple patterns of a WHERE. A path is one whose predicate is the zero Node.
func soughtTriples(where algebra.Pattern) (sought []algebra.TriplePattern) {
	algebra.Walk(where, func(pattern algebra.Pattern) bool {
		switch pattern := pattern.(type) {
		case *algebra.BGP:
			sought = append(sought, pattern.Triples...)
		case *algebra.PathPattern:
			sought = append(sought, algebra.TriplePattern{S: pattern.S, O: pattern.O})
		}
		return true
	})
	return sought
}

// canMatch reports whether a pattern is the template's own, or is that with variables for constants.
func (t *templateQuad) canMatch(pattern algebra.TriplePattern) bool {
	own := nodesOf(&t.TriplePattern)
	for i, node := range nodesOf(&pattern) {
		open := node.Kind == algebra.KindNone || node.Kind == algebra.KindTriple || node.IsVar() && !own[i].IsVar()
		if !open && node != own[i] {
			return false
		}
	}
	return true
}

func (p *placement) apply(ctx context.Context, solutions *exec.Batch) error {
	for row := range solutions.Len() {
		if err := p.inserts.NextSolution(ctx); err != nil {
			return err
		}
		named, err := p.deleteAll(solutions, row)
		if err != nil {
			return err
		}
		if err := p.insertAll(solutions, row, named); err != nil {
			return err
		}
	}
	return p.env.Err()
}

// deleteAll makes one solution's deletes, and reports whether a named graph held any triple for which
// the template names no graph.
func (p *placement) deleteAll(solutions *exec.Batch, row int) (named bool, _ error) {
	for i := range p.deleted {
		d := &p.deleted[i]
		d.triple, d.graphs, d.protected = graph.Quad{}, d.graphs[:0], false
		switch quad, ok := p.deletes.Quad(i, solutions, row); {
		case !ok:
		case quad.G != graph.DefaultGraph:
			if err := p.delete(quad); err != nil {
				return false, err
			}
		default:
			d.triple = quad
			d.graphs, d.protected = p.holders.delete(quad, d.graphs)
			named = named || d.protected || len(d.graphs) > 0
		}
	}
	return named, nil
}

func (p *placement) insertAll(solutions *exec.Batch, row int, named bool) error {
	// If no named graph held anything, all goes to the unnamed graph, whatever that held.
	if named && len(p.inserted) > 0 {
		p.addUnnamedGraph()
	}
	for i := range p.inserted {
		quad, ok := p.inserts.Quad(i, solutions, row)
		if !ok || named && p.copiesProtected(&p.inserted[i]) {
			continue
		}
		graphs := []graph.ID{quad.G}
		if named && quad.G == graph.DefaultGraph {
			graphs = p.graphsFor(&p.inserted[i])
		}
		for _, quad.G = range graphs {
			if err := p.holdInsert(quad); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *placement) addUnnamedGraph() {
	for i := range p.deleted {
		d := &p.deleted[i]
		if d.triple.S != graph.None && p.holders.inUnnamedGraph(d.triple) {
			d.graphs = append(d.graphs, graph.DefaultGraph)
		}
	}
}

// copiesProtected reports whether an insert stands in for a triple that only protected graphs hold.
func (p *placement) copiesProtected(insert *templateQuad) bool {
	if !slices.ContainsFunc(p.deleted, deletedTriple.stays) {
		return false
	}
	// What comes from a triple that was really deleted must be written, or it would be lost.
	unexplained, deletesAny := insert.vars, false
	for i := range p.deleted {
		if d := &p.deleted[i]; len(d.graphs) > 0 {
			unexplained, deletesAny = unexplained.Without(d.vars), true
		}
	}
	return slices.ContainsFunc(p.deleted, func(d deletedTriple) bool {
		// An insert that would be made without the triple sets a value, whatever the old one was.
		needed := d.optional.IsEmpty() || d.optional.Intersects(insert.vars)
		return d.stays() && needed && (!deletesAny || d.vars.Intersects(unexplained))
	})
}

// stays reports whether WHERE found the triple, but only where it cannot be deleted.
func (d deletedTriple) stays() bool { return d.matched && d.protected && len(d.graphs) == 0 }

// graphsFor returns the graphs of the deleted triples that are most like an insert.
func (p *placement) graphsFor(insert *templateQuad) []graph.ID {
	p.graphs = append(p.graphs[:0], graph.DefaultGraph)
	best := -1
	for i := range p.deleted {
		d := &p.deleted[i]
		if len(d.graphs) == 0 {
			continue
		}
		score := similarity(&d.TriplePattern, &insert.TriplePattern)
		if score > best {
			best, p.graphs = score, p.graphs[:0]
		}
		if score == best {
			p.graphs = append(p.graphs, d.graphs...)
		}
	}
	return p.graphs
}

// similarity counts the terms and variables that two triples share, and twice those in the same place.
func similarity(a, b *algebra.TriplePattern) (score int) {
	others := nodesOf(b)
	for i, node := range nodesOf(a) {
		if node == others[i] {
			score += 2
		} else if slices.Contains(others[:], node) {
			score++
		}
	}
	return score
}
