// Package syntax translates SPARQL 1.2 queries and updates to the algebra, and queries back to text.
//
// Errors are *fault.Error values that wrap an *rdf.SyntaxError, which is also their Details. The code
// is SYNTAX_ERROR, or LIMIT_EXCEEDED past one of the limits below.
package syntax

import (
	"errors"

	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// The limits of a request. The first two keep the tree within a few thousand levels.
const (
	// MaxNesting bounds brackets of every kind inside each other.
	MaxNesting = 256
	// MaxChain bounds the operators that each take all before them as an operand: OPTIONAL, MINUS,
	// BIND, AS and arithmetic. Lists of UNION, ||, &&, IN, triples and data have only the
	// memory budget.
	MaxChain = 1000
	// MaxVariables bounds the variables of a query or an operation, blank nodes in patterns included.
	MaxVariables = 1 << 16
)

// Options are the declarations in force before the text begins, and its limits.
type Options struct {
	Base     string // without one, a relative IRI is an error
	Prefixes []algebra.Prefix
	// PreBound names the variables that will have one value throughout, so that they need not be grouped by.
	PreBound []string

	// Memory bounds an estimate of what the request takes by its size alone. Its default limit is 1 GiB.
	Memory memory.Budget
}

// ParseQuery parses a query. The result shares memory with text.
func ParseQuery(text string, opts Options) (query *algebra.Query, err error) {
	defer catch(&err)
	p := newParser(text, opts)
	defer p.release()
	return p.query(), nil
}

// ParseUpdate parses an update request. The result shares memory with text.
func ParseUpdate(text string, opts Options) (update *algebra.Update, err error) {
	defer catch(&err)
	p := newParser(text, opts)
	defer p.release()
	return p.update(), nil
}

// A bailout unwinds the parser from the first error. It never leaves the package.
type bailout struct{ err error }

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case bailout:
		*err = asFault(caught.err)
	default:
		panic(caught)
	}
}

func asFault(err error) error {
	if located, ok := errors.AsType[*rdf.SyntaxError](err); ok {
		return located.Fault()
	}
	return err
}
