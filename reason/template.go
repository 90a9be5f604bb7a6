package reason

import (
	"encoding/binary"
	"slices"

	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/validation/report"
)

// ruleBlankPrefix starts the label of every blank node that a rule makes.
const ruleBlankPrefix = "inferred_"

// An instantiation instantiates the template of a SPARQL rule with one solution.
type instantiation struct {
	source ruleSource
	this   rdf.Term
	values []rdf.Term // by variable
}

// solutionVars returns the variables that tell one solution of a rule's query from another.
func solutionVars(query *algebra.Query) []algebra.Var {
	return slices.DeleteFunc(algebra.InScope(query.Pattern).Slice(), func(v algebra.Var) bool { return query.Vars[v].Name == "" })
}

func (f *instantiation) triple(t *algebra.TriplePattern) (s, p, o rdf.Term, complete bool) {
	s, p, o = f.term(t.S), f.term(t.P), f.term(t.O)
	return s, p, o, s.IsResource() && p.IsIRI() && !o.IsZero()
}

func (f *instantiation) term(n algebra.Node) rdf.Term {
	switch {
	case n.IsVar():
		return f.values[n.Var]
	case n.Kind == algebra.KindTriple:
		if s, p, o, complete := f.triple(n.Triple); complete {
			return rdf.TripleTerm(s, p, o)
		}
		return rdf.Term{}
	case n.Term.IsBlank():
		return rdf.Blank(ruleBlankPrefix + f.digest(n.Term).String())
	default:
		return n.Term
	}
}

// digest names a new node after the rule and the solution. The rule then gives the same node when it is applied
// again, which lets inference end and lets the node be retracted. Stored labels rest on this formula.
func (f *instantiation) digest(label rdf.Term) report.Key {
	position := binary.AppendUvarint(nil, uint64(f.source.position))
	return shacl.Digest(position, append([]rdf.Term{f.source.shape.Node, label, f.this}, f.values...)...)
}
