package algebra

import "github.com/onticdb/ontic/rdf"

// NodeKind says which field of a Node is set.
type NodeKind uint8

// The kinds of node.
const (
	KindNone   NodeKind = iota // the default graph, in a QuadPattern
	KindTerm                   // a constant, which may be a triple term without variables or blank nodes
	KindVar                    // a variable, or a blank node in a graph pattern
	KindTriple                 // a triple term with a variable or a blank node inside
)

// Node is one position of a triple pattern.
type Node struct {
	Kind   NodeKind
	Var    Var
	Term   rdf.Term
	Triple *TriplePattern
}

// TermNode returns the node for a constant.
func TermNode(t rdf.Term) Node { return Node{Kind: KindTerm, Term: t} }

// VarNode returns the node for a variable.
func VarNode(v Var) Node { return Node{Kind: KindVar, Var: v} }

// IsVar reports whether n is a variable.
func (n Node) IsVar() bool { return n.Kind == KindVar }

// IsTerm reports whether n is a constant.
func (n Node) IsTerm() bool { return n.Kind == KindTerm }

// TriplePattern is a triple that may have variables. Reified triples, annotations, collections and
// blank node property lists are already expanded into these.
type TriplePattern struct{ S, P, O Node }

// QuadPattern is a triple of an update template with its graph; the zero G is the default graph.
type QuadPattern struct {
	TriplePattern
	G Node
}
