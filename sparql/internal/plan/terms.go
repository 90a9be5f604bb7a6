package plan

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// Operand is one position of a pattern: a constant, or else a variable.
type Operand struct {
	ID  graph.ID
	Var algebra.Var
}

// IsVar reports whether the operand is a variable.
func (o Operand) IsVar() bool { return o.ID == graph.None }

func variable(v algebra.Var) Operand { return Operand{Var: v} }

func constant(id graph.ID) Operand { return Operand{ID: id, Var: NoVar} }

// constantCache spares the dictionary the terms that neighbouring patterns repeat.
type constantCache struct {
	terms [4]rdf.Term
	ids   [4]graph.ID
	next  int
}

func (p *planner) id(term rdf.Term) graph.ID {
	cache := &p.constants
	if i := slices.Index(cache.terms[:], term); i >= 0 {
		return cache.ids[i]
	}
	id := p.Env.ID(term)
	cache.terms[cache.next], cache.ids[cache.next] = term, id
	cache.next = (cache.next + 1) % len(cache.terms)
	return id
}

// sortedIDs returns the distinct IDs of some terms, never as nil.
func sortedIDs(env *expr.Env, terms []rdf.Term) []graph.ID {
	ids := make([]graph.ID, len(terms))
	for i, term := range terms {
		ids[i] = env.ID(term)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// noGraph returns a source without triples: a local ID is in no store.
func noGraph() Source { return OneGraph(graph.LocalID(rdf.KindIRI, 0)) }
