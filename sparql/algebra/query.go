// Package algebra is the SPARQL 1.2 algebra of queries and updates (SPARQL Query, section 18).
//
// A parsed tree is at most a few thousand levels deep, so it is safe to walk by recursion. Treat it
// as immutable: it may then be shared between goroutines.
package algebra

import "github.com/onticdb/ontic/rdf"

// Form is the kind of answer that a query gives.
type Form uint8

// The query forms.
const (
	Select Form = iota
	Ask
	Construct
	Describe
)

// Query is a whole query.
type Query struct {
	Prologue
	Form    Form
	Dataset *Dataset // nil without FROM and FROM NAMED
	Vars    Vars

	// Pattern includes the solution modifiers, in the order Slice(Distinct(Project(OrderBy(...)))).
	// Only a SELECT has the Project.
	Pattern Pattern

	Projection []Var           // SELECT: the columns of the answer, in order
	Template   []TriplePattern // CONSTRUCT: its blank nodes are terms, to be renamed for each solution
	Resources  []Node          // DESCRIBE: IRIs and variables, with * expanded
}

// Prologue holds the declarations in force at the end of a request. IRIs in the tree are already
// resolved; the base remains for the IRI function, and the prefixes for writing answers.
type Prologue struct {
	Base     string
	Prefixes []Prefix // each name once, in order of first declaration
}

// Prefix is a PREFIX declaration. Name has no colon.
type Prefix struct{ Name, IRI string }

// Dataset lists the graphs of FROM and FROM NAMED, or of USING and USING NAMED, without repeats.
type Dataset struct {
	Default []rdf.Term // merged into the default graph; none means an empty one
	Named   []rdf.Term
}
