package expr

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// Function is an extension function (SPARQL 1.1, 17.6).
type Function struct {
	// MinArgs and MaxArgs bound the number of arguments. A query that passes another number is refused.
	MinArgs, MaxArgs int
	// TakesUnbound passes an argument that is unbound or an error as the zero Term. Without it such a
	// call is an expression error, and Call is not asked.
	TakesUnbound bool
	// Volatile says that two calls with the same arguments on the same data can differ. Otherwise a
	// result may be used for many solutions.
	Volatile bool
	// Call returns the result, or the zero Term for an expression error. An error ends the query.
	// The data is the snapshot that the query reads. The arguments are borrowed, so a term that is kept
	// must be cloned. Several goroutines may call at once.
	Call func(ctx context.Context, data *graph.Snapshot, args []rdf.Term) (rdf.Term, error)
}

// AnyNumber is the MaxArgs of a function that takes a list.
const AnyNumber = math.MaxInt

// Functions is a registry of the functions that a query can call by IRI. The zero value, and a nil
// pointer, hold the XSD casts and the library of XPath's and Jena's functions. A registry must not
// change while a query uses it.
type Functions struct {
	added map[rdf.Term]*Function
}

// Add registers a function, in place of any that was added or that the library has under that IRI.
// An IRI that is another name for one of SPARQL's own functions, such as fn:contains, keeps its meaning.
func (f *Functions) Add(iri rdf.Term, function Function) {
	if f.added == nil {
		f.added = map[rdf.Term]*Function{}
	}
	f.added[iri.Clone()] = &function
}

func (f *Functions) find(call *algebra.Call) *Function {
	if f == nil || call.Func != algebra.FuncCustom {
		return nil
	}
	return f.added[call.IRI]
}

// IsVolatile reports whether two evaluations of a call with the same arguments can differ in one query.
func (f *Functions) IsVolatile(call *algebra.Call) bool {
	added := f.find(call)
	return call.Func.IsVolatile() || added != nil && added.Volatile
}

// Check returns the error, a fault.InvalidArguments, of a call that names no function or passes the
// wrong number of arguments.
func (f *Functions) Check(call *algebra.Call) error {
	if call.Func != algebra.FuncCustom {
		return nil
	}
	least, most, known := f.arity(call)
	switch n := len(call.Args); {
	case !known:
		return fault.New(fault.InvalidArguments, "unknown function %s", call.IRI)
	case n < least || n > most:
		return fault.New(fault.InvalidArguments, "the function %s takes %s, not %d", call.IRI, algebra.DescribeArity(least, most), n)
	default:
		return nil
	}
}

func (f *Functions) arity(call *algebra.Call) (least, most int, known bool) {
	if added := f.find(call); added != nil {
		return added.MinArgs, added.MaxArgs, true
	}
	if entry, found := library[algebra.LibraryName(call.IRI)]; found {
		return entry.least, entry.most, true
	}
	if own := algebra.FuncNamed(call.IRI); own != algebra.FuncCustom { // With a fitting number, the parser replaces it.
		least, most = own.Arity()
		return least, most, true
	}
	_, known = xsd.NewCaster(call.IRI)
	return 1, 1, known
}

// IsVolatile is [Functions.IsVolatile] for the functions of this query.
func (e *Env) IsVolatile(call *algebra.Call) bool { return e.options.Functions.IsVolatile(call) }

// extensionCall is a call of a function that was added to the registry.
type extensionCall struct {
	iri      rdf.Term
	function *Function
	args     []node
	terms    []rdf.Term
	out      value
}

func (c *extensionCall) eval(r *row) *value {
	for i, arg := range c.args {
		c.terms[i] = rdf.Term{}
		if v := arg.eval(r); v != nil {
			c.terms[i] = v.asTerm()
		} else if !c.function.TakesUnbound {
			return nil
		}
	}
	env := c.out.env
	if env.stopped() {
		return nil
	}
	result, err := c.function.Call(env.ctx, env.snapshot, c.terms)
	if err != nil {
		env.err = cmp.Or(env.err, fmt.Errorf("in the function %s: %w", c.iri, err))
	}
	if err != nil || result.IsZero() {
		return nil
	}
	return c.out.setKey(append(c.out.buf[:0], result.Key()...))
}
