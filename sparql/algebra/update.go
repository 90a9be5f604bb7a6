package algebra

import "github.com/onticdb/ontic/rdf"

// Update is a request of zero or more operations, to be applied in order.
type Update struct {
	Prologue
	Operations []Operation
}

// Operation is one update operation: a pointer to one of the types in this file.
type Operation interface{ isOperation() }

// InsertData adds quads. Their blank nodes stand for new nodes: the executor must rename them.
type InsertData struct {
	Quads []rdf.Quad
	// Loaded says that the quads are the document of a LOAD.
	Loaded bool
}

// DeleteData removes quads, which have no blank nodes.
type DeleteData struct{ Quads []rdf.Quad }

// Modify is DELETE/INSERT ... WHERE, and DELETE WHERE.
type Modify struct {
	Vars Vars
	Base string // for the IRI function

	// With is already filled into the templates. It is also the default graph of Where, unless
	// Using is set; the named graphs stay as they are.
	With  rdf.Term
	Using *Dataset

	Delete []QuadPattern // no blank nodes
	Insert []QuadPattern // its blank nodes are terms, to be renamed for each solution
	Where  Pattern
}

// Load reads a document into a graph; the zero Into is the default graph.
type Load struct {
	Silent       bool
	Source, Into rdf.Term
}

// Clear empties graphs.
type Clear struct {
	Silent bool
	Target Target
}

// Drop removes graphs.
type Drop struct {
	Silent bool
	Target Target
}

// Create makes an empty graph.
type Create struct {
	Silent bool
	Graph  rdf.Term
}

// Transfer is ADD, COPY or MOVE. The zero Term is the default graph.
type Transfer struct {
	Mode     TransferMode
	Silent   bool
	From, To rdf.Term
}

// TransferMode tells ADD, COPY and MOVE apart.
type TransferMode uint8

// The modes of Transfer.
const (
	Add TransferMode = iota
	Copy
	Move
)

// Target names the graphs of a CLEAR or DROP.
type Target struct {
	Scope Scope
	Graph rdf.Term // for OneGraph
}

// Scope is the extent of a Target.
type Scope uint8

// The scopes: GRAPH iri, DEFAULT, NAMED and ALL.
const (
	OneGraph Scope = iota
	DefaultGraph
	NamedGraphs
	AllGraphs
)

func (*InsertData) isOperation() {}
func (*DeleteData) isOperation() {}
func (*Modify) isOperation()     {}
func (*Load) isOperation()       {}
func (*Clear) isOperation()      {}
func (*Drop) isOperation()       {}
func (*Create) isOperation()     {}
func (*Transfer) isOperation()   {}
